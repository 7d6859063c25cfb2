package assay.golden.internal.shrink;

import assay.files.Computes;
import assay.golden.internal.generate.Operands;
import assay.golden.internal.generate.Values;
import assay.golden.internal.generate.Values.ActivationStyle;
import assay.golden.internal.generate.Values.Level;
import assay.golden.internal.oracle.Outputs;
import assay.golden.internal.trial.Mismatch;
import assay.golden.internal.trial.Recipe;
import assay.golden.internal.trial.Trial;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.reference.ActivationPrecision;
import assay.reference.ActivationPrecision.Kind;
import assay.reference.ActivationPrecision.Scales;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.Sums;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Names the quantizer that a kernel applies to x. Its bound would cover many a fault, so it is
 * named only if doing what it does to x accounts for nearly all of the errors in fresh cases.
 */
final class QuantizerHint {
  private static final List<Integer> GROUPS =
      List.of(ActivationPrecision.WHOLE_ROW, 256, 128, 64, 32, 16);

  /** Tells the largest of the groups from a whole row. */
  private static final int TERMS = 512;

  private static final int RUNS = 16;
  private static final int CONVINCING = 3;

  /** The share of the errors' squares that may stay unexplained, in the mean over the cases. */
  private static final double UNEXPLAINED = 0.1;

  /** Floors that are named. The next power of ten above a kernel's own allows it too. */
  private static final List<Float> FLOORS =
      IntStream.rangeClosed(-30, -3).mapToObj(power -> Float.parseFloat("1e" + power)).toList();

  /** An fp16 scale is zero for any group below this, so it would allow a lower floor too. */
  private static final float F16_UNDERFLOW = 3e-6f;

  private static final int LEAST_EXPONENT = -100;

  private record Fit(ActivationPrecision precision, double unexplained) {}

  private final Reruns reruns;
  private final Recipe recipe;
  private final Contract contract;
  private final Mismatch first;
  private final List<Mismatch> failures = new ArrayList<>();

  QuantizerHint(Reruns reruns, Recipe failing, Mismatch first) {
    this.reruns = reruns;
    this.first = first;
    contract = failing.computes().contract();
    Sizes wanted = failing.sizes().with(Axis.K, TERMS).with(Axis.N, 8).with(Axis.M, 2);
    recipe = failing.with(reruns.domain.space(failing.computes()).construct(wanted, new Dice(0)));
  }

  /** If none of these covers a failure, no quantizer is worth looking for. */
  static Stream<ActivationPrecision> widest() {
    return Stream.of(Kind.INT8, Kind.E4M3)
        .flatMap(
            kind ->
                Stream.of(Scales.F16, Scales.E8M0)
                    .map(
                        scales ->
                            new ActivationPrecision(
                                kind,
                                ActivationPrecision.WHOLE_ROW,
                                scales,
                                ActivationPrecision.MAX_FLOOR)));
  }

  Optional<String> find() {
    for (int number = 0; number < RUNS && failures.size() >= number / 4; number++) {
      Values values = Values.plain(number).with(ActivationStyle.GAUSSIAN);
      failure(values).ifPresent(failures::add);
    }
    return (failures.size() < CONVINCING
            ? Optional.of(contract).filter(own -> own.activations().kind().quantizes())
            : fitted())
        .flatMap(this::refined)
        .filter(found -> !found.equals(contract))
        .map(this::describe);
  }

  private Optional<Contract> fitted() {
    var fits = new ArrayList<Fit>();
    for (Kind kind : List.of(Kind.INT8, Kind.E4M3)) {
      for (int group : GROUPS) {
        for (Scales scales : Scales.values()) {
          fits.add(fit(new ActivationPrecision(kind, group, scales)));
        }
      }
    }
    fits.removeIf(fit -> !(fit.unexplained < UNEXPLAINED));
    return fits.stream()
        .sorted(Comparator.comparingDouble(Fit::unexplained))
        .map(fit -> contract.withActivations(fit.precision))
        .filter(looser -> PrecisionHint.covers(failures, looser))
        .findFirst();
  }

  /** Tiny activations show what ordinary ones hide: scales that underflow, and a floor. */
  private Optional<Contract> refined(Contract fitted) {
    List<Mismatch> all = new ArrayList<>(failures);
    for (int exponent = 0; exponent >= LEAST_EXPONENT; exponent -= 1 - exponent / 24) {
      failureAt(fitted, exponent).ifPresent(all::add);
    }
    if (!PrecisionHint.covers(List.of(first), fitted.withNonFinite(Contract.NonFinite.ANY))) {
      all.add(first);
    }
    ActivationPrecision own = fitted.activations();
    var halved = new ActivationPrecision(own.kind(), own.group(), Scales.F16, own.floor());
    Stream<ActivationPrecision> low =
        FLOORS.stream().filter(floor -> floor < F16_UNDERFLOW).map(own::withFloor);
    return Stream.of(Stream.of(own), low, Stream.of(halved), FLOORS.stream().map(own::withFloor))
        .flatMap(each -> each.map(fitted::withActivations))
        .filter(looser -> PrecisionHint.covers(all, looser))
        .findFirst()
        .or(
            () ->
                Optional.of(fitted.withActivations(halved).withSums(Sums.F16))
                    .filter(looser -> HalfScales.explain(all, halved))
                    .filter(looser -> PrecisionHint.covers(all, looser)));
  }

  /** On an x that the fitted quantizer keeps exactly, so that any other shows. */
  private Optional<Mismatch> failureAt(Contract fitted, int exponent) {
    Computes computes = recipe.computes().withContract(fitted);
    Values values = Values.plain(exponent).with(ActivationStyle.INTEGERS).with(Level.LARGE_WEIGHTS);
    return failureOn(() -> Operands.withActivationsAt(computes, recipe.sizes(), values, exponent));
  }

  /** The target is called as it is declared, and held to the operands' own bounds. */
  private Optional<Mismatch> failureOn(Supplier<Operands> operands) {
    try {
      return reruns.mismatch(
          new Trial(recipe.computes(), recipe.sizes(), operands.get(), Setup.PLAIN));
    } catch (CannotCheckException _) {
      return Optional.empty();
    }
  }

  /** Held to exact x, so that a quantizer shows even within the bound of the declared one. */
  private Optional<Mismatch> failure(Values values) {
    Computes strict =
        recipe.computes().withContract(contract.withActivations(ActivationPrecision.EXACT));
    return failureOn(() -> Operands.generate(strict, recipe.sizes(), values, 1));
  }

  private Fit fit(ActivationPrecision precision) {
    double sum = 0;
    for (Mismatch failure : failures) {
      Trial trial = failure.trial();
      sum +=
          Outputs.unexplained(
              trial.product(),
              Trial.contractAt(contract.withActivations(precision), trial.sizes()),
              trial.calls().get(failure.call()),
              failure.y(),
              failure.wrong().stream().toArray());
    }
    return new Fit(precision, sum / failures.size());
  }

  /** An integer cannot carry a NaN, and a conversion to E4M3 may saturate an Inf. */
  private String describe(Contract looser) {
    String keys =
        looser.withNonFinite(Contract.NonFinite.ANY).toFields().entrySet().stream()
            .filter(
                field ->
                    field.getKey().startsWith("activation") || field.getKey().equals("non_finite"))
            .map(field -> "\"" + field.getKey() + "\": " + asJson(field.getValue()))
            .collect(Collectors.joining(", "));
    String quantized =
        "x looks quantized to %s%s"
            .formatted(
                looser.activations().kind(),
                contract.activations().kind().quantizes()
                    ? " in another way than is declared"
                    : "");
    if (looser.sums() == contract.sums()) {
      return "%s, which %s would allow".formatted(quantized, keys);
    }
    String halves = "the scales of x and of the weights look multiplied in fp16";
    return looser.activations().equals(contract.activations())
        ? halves + ", which \"sums\": \"f16\" would allow"
        : "%s, and %s, which %s, \"sums\": \"f16\" would allow".formatted(quantized, halves, keys);
  }

  private static String asJson(String value) {
    return value.matches("\\d[\\d.E-]*") ? value : '"' + value + '"';
  }
}
