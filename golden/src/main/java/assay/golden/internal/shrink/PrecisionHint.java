package assay.golden.internal.shrink;

import assay.golden.Expected;
import assay.golden.internal.generate.Operands;
import assay.golden.internal.generate.Values;
import assay.golden.internal.generate.Values.ActivationStyle;
import assay.golden.internal.generate.Values.Level;
import assay.golden.internal.generate.Values.WeightStyle;
import assay.golden.internal.shrink.Emulation.Output;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Mismatch;
import assay.golden.internal.trial.Recipe;
import assay.golden.internal.trial.Trial;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Fault;
import assay.harness.Sizes;
import assay.reference.ActivationPrecision;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.QuantizedX;
import assay.reference.Sums;
import assay.reference.format.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Names the loss of precision behind a fault. A looser contract covers many faults that it does not
 * describe, so a cause is named only if it accounts for fresh cases too, and no other does.
 */
final class PrecisionHint {
  private static final int RUNS = 96;
  private static final int EXACT_RUNS = 24;
  private static final long WORK = 4_000_000;
  private static final int OUTPUTS_PER_CASE = 16;

  /** An emulation may reproduce fewer wrong outputs than this by chance. */
  private static final int CONVINCING = 6;

  /** With one term, a rounded product, sum and output all look the same. */
  private static final int SEVERAL_TERMS = 32;

  /** Of a code over its group's scale, or of a group's scale over its block's. */
  private static final double LARGEST_FACTOR = 448;

  private record Wrong(Output output, double y) {}

  private final Reruns reruns;
  private final Recipe recipe;
  private final Mismatch smallest;
  private final Contract contract;
  private final List<Mismatch> failures = new ArrayList<>();
  private final List<Trial> passes = new ArrayList<>();
  private boolean failsOnKeptX;

  /** {@code smallest} is the failure of {@code recipe} with the fewest terms left in its row. */
  PrecisionHint(Reruns reruns, Recipe recipe, Mismatch smallest) {
    this.reruns = reruns;
    this.recipe = recipe;
    this.smallest = smallest;
    contract = smallest.trial().computes().contract();
    failures.add(smallest);
  }

  Optional<String> find() {
    return ofQuantizer().or(this::ofNonFinite).or(this::ofArithmetic);
  }

  private Optional<String> ofQuantizer() {
    Contract any = contract.withNonFinite(Contract.NonFinite.ANY);
    boolean possible =
        (contract.activations().equals(ActivationPrecision.EXACT) || quantizes())
            && smallest.trial().computes().types().quantized() == null
            && QuantizerHint.widest().anyMatch(x -> covers(any.withActivations(x)));
    return possible ? new QuantizerHint(reruns, recipe, smallest).find() : Optional.empty();
  }

  private boolean quantizes() {
    return contract.activations().kind().quantizes();
  }

  Optional<String> ofNonFinite() {
    if (smallest.wrong().stream().noneMatch(i -> Double.isFinite(smallest.expected().value(i)))) {
      return Optional.of("an Inf or a NaN is lost, which \"non_finite\": \"any\" would allow");
    }
    return Optional.empty();
  }

  private Optional<String> ofArithmetic() {
    Contract flushed = contract.withSubnormals(Contract.Subnormals.FLUSHED);
    List<Emulation> emulations =
        reproducing(Emulation.all(smallest.trial().computes().types(), contract));
    if (emulations.isEmpty()
        && !mayBeFp8Sums()
        && !covers(flushed.withDepth(null).withSums(FloatType.F16))
        && !covers(flushed.withDepth(null).withSums(FloatType.BF16))) {
      return Optional.empty();
    }
    gather();
    if (!mayBeFp8Sums()
        && covers(flushed)
        && wrongs().stream().allMatch(PrecisionHint::mayBeFlushed)
        && (!quantizes() || wrongs().stream().allMatch(PrecisionHint::hasSmallPart))) {
      return Optional.of(
          "subnormals look flushed to zero, which \"subnormals\": \"flushed\" would allow");
    }
    if (quantizes() && !failsOnKeptX) {
      // The fault is then in the quantizer, and narrow sums would only hide it.
      return Optional.empty();
    }
    emulations = reproducing(emulations).stream().filter(this::suitsThePasses).toList();
    if (!emulations.isEmpty()) {
      boolean alone = emulations.stream().map(Emulation::cause).distinct().count() == 1;
      return alone && wrongs().size() >= CONVINCING
          ? Optional.of(emulations.getFirst().hint())
          : Optional.empty();
    }
    if (covers(contract.withDepth(null))) {
      return Optional.of(
          "the error is too large for the declared depth, but not for sums in any order");
    }
    if (mayBeFp8Sums()) {
      gatherExactIn(Sums.F22);
      if (mayBeFp8Sums()) {
        return Optional.of(
            "sums look like a tensor core's for fp8, with 14 bits, which \"sums\": \"f22\" would allow");
      }
    }
    if (covers(contract.withSums(FloatType.F16))) {
      gatherExactIn(Sums.F16);
    }
    // A bf16 output can hide the difference, and such a kernel hardly sums in fp16.
    boolean coarse = smallest.trial().computes().types().y() == FloatType.BF16;
    return Stream.of(FloatType.F16, FloatType.BF16)
        .filter(sums -> covers(contract.withSums(sums)))
        .findFirst()
        .filter(sums -> sums == FloatType.BF16 || !coarse)
        .filter(this::pointsToSums)
        .map(
            sums ->
                "sums look like %s, which \"sums\": \"%s\" would allow"
                    .formatted(Emulation.name(sums), sums));
  }

  /**
   * A faulty quantizer errs by about as much as narrow sums, which would hide it. But it changes a
   * lone term too, which such sums only round.
   */
  private boolean pointsToSums(FloatType sums) {
    List<Wrong> wrongs = wrongs();
    List<Wrong> lone =
        wrongs.stream().filter(wrong -> quantizes() && !hasSeveralTerms(wrong)).toList();
    Emulation rounding = Emulation.ofOutputs(sums, smallest.trial().computes().types().y());
    return lone.isEmpty()
        ? wrongs.stream().anyMatch(wrong -> onlyASumCanErr(wrong, sums))
        : lone.stream().allMatch(wrong -> rounding.reproduces(wrong.output, wrong.y));
  }

  /** Runs values that tell the causes apart, at the failing shape and at one with several terms. */
  private void gather() {
    Sizes sizes = recipe.sizes();
    Sizes longer =
        sizes.k() >= SEVERAL_TERMS
            ? sizes
            : reruns
                .domain
                .space(recipe.computes())
                .construct(sizes.with(Axis.K, SEVERAL_TERMS), new Dice(0));
    long work = 0;
    for (int number = 0; number < RUNS && work < WORK; number++) {
      boolean sameShape = number / 8 % 2 == 1;
      Optional<Attempt> run =
          reruns.run(recipe.with(values(number)).with(sameShape ? sizes : longer));
      if (run.isEmpty()) {
        continue;
      }
      Attempt attempt = run.get();
      work += attempt.work();
      if (attempt.passed() && attempt.recipe().sizes().equals(sizes)) {
        passes.add(attempt.judged());
      }
      Optional<Mismatch> failure = attempt.ruling().mismatch(Fault.WRONG_RESULT);
      failure.ifPresent(failures::add);
      failsOnKeptX |=
          failure.isPresent()
              && attempt.recipe().values().activations() == ActivationStyle.INTEGERS;
    }
  }

  /** A lone term comes through such a sum whole. */
  private boolean mayBeFp8Sums() {
    QuantizedX x = smallest.trial().computes().types().quantized();
    boolean fp8 =
        x == null
            ? contract.activations().kind() == ActivationPrecision.Kind.E4M3
            : x.codes() == QuantizedX.Codes.FP8;
    return fp8
        && contract.sums() == Sums.F32
        && wrongs().stream().allMatch(PrecisionHint::hasSeveralTerms)
        && covers(contract.withDepth(null).withSums(Sums.F22));
  }

  /** With many terms the bound of narrow sums covers coarser errors too, unless it is zero. */
  private void gatherExactIn(Sums sums) {
    Trial failed = smallest.trial();
    Recipe narrow = recipe.with(recipe.computes().withContract(contract.withSums(sums)));
    for (int number = 0; number < EXACT_RUNS; number++) {
      Values values =
          Values.plain(number)
              .with(number % 2 == 0 ? WeightStyle.FAINT : WeightStyle.EXACT)
              .with(number % 4 < 2 ? ActivationStyle.INTEGERS : ActivationStyle.CANCELLING);
      try {
        Operands operands = narrow.with(values).build().operands();
        var trial = new Trial(failed.computes(), failed.sizes(), operands, failed.setup());
        reruns.wrongResult(trial.withContract(contract)).ifPresent(failures::add);
      } catch (CannotCheckException _) {
        // No such values fit this shape.
      }
    }
  }

  private Values values(int number) {
    long seed = recipe.values().seed() + 1 + number;
    Values exact = Values.plain(seed);
    Values few = exact.with(WeightStyle.ORDINARY).with(ActivationStyle.FEW);
    return switch (number % 8) {
      case 0 -> few;
      case 1 -> exact.with(ActivationStyle.INTEGERS);
      case 2 -> exact.with(WeightStyle.CONSTANT).with(ActivationStyle.CANCELLING);
      case 3 -> few.with(Level.LARGE_ACTIVATIONS);
      case 4 -> few.with(Level.SMALL_ACTIVATIONS);
      case 5 -> exact.with(ActivationStyle.ONE_HOT);
      case 6 -> exact.with(ActivationStyle.GAUSSIAN);
      default -> recipe.values().withSeed(seed);
    };
  }

  private List<Wrong> wrongs() {
    var wrongs = new ArrayList<Wrong>();
    for (Mismatch failure : failures) {
      failure.wrong().stream()
          .limit(OUTPUTS_PER_CASE)
          .mapToObj(
              i ->
                  new Wrong(
                      Output.of(failure.trial(), failure.call(), i), failure.y().getDouble(i)))
          .forEach(wrongs::add);
    }
    return wrongs;
  }

  private List<Emulation> reproducing(List<Emulation> emulations) {
    List<Wrong> wrongs = wrongs();
    return emulations.stream()
        .filter(each -> wrongs.stream().allMatch(wrong -> each.reproduces(wrong.output, wrong.y)))
        .toList();
  }

  /** A kernel may have its fault in some outputs only, so a few such passes are no objection. */
  private boolean suitsThePasses(Emulation emulation) {
    long unexpected =
        passes.stream().filter(trial -> emulation.wouldFail(Output.of(trial, 0, 0))).count();
    return 4 * unexpected <= failures.size();
  }

  /** An overflow counts as covered if that contract would allow it. */
  private boolean covers(Contract looser) {
    return covers(failures, looser);
  }

  static boolean covers(List<Mismatch> failures, Contract looser) {
    return failures.stream()
        .allMatch(
            failure -> {
              Expected expected =
                  failure.trial().withContract(looser).operands().expected().get(failure.call());
              return failure.wrong().stream()
                  .noneMatch(i -> expected.share(i, failure.y().getDouble(i)) > 1);
            });
  }

  private static boolean hasSeveralTerms(Wrong wrong) {
    Output output = wrong.output;
    return IntStream.range(0, output.column().k).filter(k -> output.x().getFloat(k) != 0).count()
        > 1;
  }

  /** A lone term that is flushed is gone, unless only one of its weight's parts is. */
  private static boolean mayBeFlushed(Wrong wrong) {
    Output output = wrong.output;
    int[] terms =
        IntStream.range(0, output.column().k).filter(k -> output.x().getFloat(k) != 0).toArray();
    return terms.length != 1
        || output.column().hasOffsets
        || output.column().zeros[terms[0] / output.column().run] != 0
        || output.bias() != 0
        || wrong.y == 0;
  }

  /**
   * Whether anything on the way to an output can be subnormal in fp16. Beside a quantizer, what
   * flushing allows is large enough to cover errors in ordinary values too.
   */
  private static boolean hasSmallPart(Wrong wrong) {
    Output output = wrong.output;
    Column column = output.column();
    DoubleStream.Builder parts = DoubleStream.builder();
    parts.add(output.bias()).add(output.expected().value(output.index()));
    for (int k = 0; k < column.k; k++) {
      double x = output.x().getFloat(k) / LARGEST_FACTOR;
      int g = k / column.run;
      if (x != 0) {
        parts.add(x);
        DoubleStream.of(column.scales[g], column.offsets[g], Emulation.weight(column, k))
            .forEach(part -> parts.add(part / LARGEST_FACTOR).add(part * x));
      }
    }
    return parts.build().anyMatch(part -> part != 0 && Math.abs(part) < FloatType.F16.minNormal());
  }

  /**
   * Whether rounding an operand, a product or the result to this type cannot be the cause: it holds
   * the first two, and the error is too large for the third.
   */
  private static boolean onlyASumCanErr(Wrong wrong, FloatType sums) {
    Output output = wrong.output;
    int terms = 0;
    for (int k = 0; k < output.column().k; k++) {
      double x = output.x().getFloat(k);
      double weight = Emulation.weight(output.column(), k);
      if (x != 0 && !(sums.holds(x) && sums.holds(weight) && sums.holds(x * weight))) {
        return false;
      }
      terms += x == 0 ? 0 : 1;
    }
    double value = output.expected().value(output.index());
    double step = Math.max(sums.ulp(value), output.trial().product().types().y().ulp(value));
    return terms > 1 && Double.isFinite(wrong.y) && Math.abs(wrong.y - value) > 2 * step;
  }
}
