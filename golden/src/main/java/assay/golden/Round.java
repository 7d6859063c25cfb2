package assay.golden;

import assay.golden.internal.oracle.Probes;
import assay.golden.internal.oracle.WeightLevels;
import assay.harness.Answer;
import assay.reference.AssayException;
import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.KernelFaultException;
import assay.reference.Plan;
import assay.reference.Product;
import assay.reference.Sums;
import assay.reference.Tensor;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One product at one M: the ordinary calls and their probes, tallied until one fails. */
final class Round {
  /** The oracle answers calls together until their inputs and outputs have this many elements. */
  private static final int ELEMENTS_PER_PASS = 1 << 21;

  private static final int CANCELLING_ROWS = 4;

  private final Product product;
  private final WatchedProduct prepared;
  private final WeightLevels levels;
  private final long seed;
  private final int threads;

  private @Nullable Plan plan;
  private Verdict verdict = Verdict.PASS;
  private String reason = "";
  private double worstShare;
  private ShareHistogram shares = ShareHistogram.EMPTY;
  private long outputs;
  private int probeCount;
  private boolean narrowSums;
  private boolean zerosWouldPass = true;
  private boolean allZero = true;

  /** The product is the caller's: what {@code prepared} says it holds is under test too. */
  Round(Product product, WatchedProduct prepared, WeightLevels levels, long seed, int threads) {
    this.product = product;
    this.prepared = prepared;
    this.levels = levels;
    this.seed = seed;
    this.threads = threads;
  }

  /** With {@code seeded}, the calls only give the shape, and get Gaussian activations. */
  Verification run(List<Input> calls, boolean seeded) {
    try {
      for (int i = 0; i < calls.size() && verdict != Verdict.FAIL; i++) {
        check(calls.get(i), seeded);
      }
      if (zerosWouldPass && !allZero) {
        note(Verdict.UNSUPPORTED, "the bounds are so wide that zeros would pass too");
      }
    } catch (CannotCheckException | KernelFaultException e) {
      note(verdictOf(e), reasonOf(e));
    }
    try {
      prepared.weights().requireUnchanged();
    } catch (KernelFaultException e) {
      // Whatever else was found may only follow from this.
      verdict = Verdict.FAIL;
      reason = reasonOf(e);
    }
    int rows = calls.getFirst().rows();
    return new Verification(rows, plan, verdict, worstShare, shares, outputs, probeCount, reason);
  }

  /** For a product that the backend could not prepare. */
  static Verification unprepared(int rows, AssayException e) {
    return new Verification(rows, null, verdictOf(e), 0, ShareHistogram.EMPTY, 0, 0, reasonOf(e));
  }

  private static Verdict verdictOf(AssayException e) {
    return e instanceof KernelFaultException ? Verdict.FAIL : Verdict.UNSUPPORTED;
  }

  private static String reasonOf(AssayException e) {
    return Objects.requireNonNullElse(e.getMessage(), e.toString());
  }

  private void check(Input call, boolean seeded) {
    Plan chosen = prepared.plan(call.workload());
    plan = chosen;
    narrowSums = chosen.contract().sums() != Sums.F32;
    Oracle oracle = Oracle.of(product, chosen.contract()).withThreads(threads);
    var probes = new Probes(product, chosen.contract(), call, levels, seed);
    Input ordinary = seeded ? probes.gaussian() : call;
    if (!send(oracle, call, -1, probes.count(), i -> i < 0 ? ordinary : probes.get(i))) {
      return;
    }
    var agreement = new RowAgreement(product, prepared, probes);
    for (int run = 0; run < probes.runs(); run++) {
      int number = run;
      probeCount += probes.callsPerRun();
      if (!agreement.holdsFor(run)
          && !send(oracle, call, 0, probes.windowsIn(run), i -> probes.window(number, i))) {
        return;
      }
    }
    var additivity = new Additivity(product, prepared, chosen.contract(), threads);
    var random = new SplittableRandom(seed);
    for (int row = 0;
        probes.hidesSums() && row < CANCELLING_ROWS && verdict != Verdict.FAIL;
        row += call.rows()) {
      probeCount += Additivity.CALLS;
      additivity
          .check(call, probes.cancellingAmplitude(), random)
          .ifPresent(fault -> note(Verdict.FAIL, fault));
    }
  }

  /** Judges numbered calls, of which −1 is the ordinary one. Returns false if a probe fails. */
  private boolean send(Oracle oracle, Input like, int from, int to, IntFunction<Input> calls) {
    long elements = like.x().count() + like.outputShape().count();
    int perPass = Math.clamp(ELEMENTS_PER_PASS / elements, 1, to - from);
    for (int first = from; first < to; first += perPass) {
      List<Input> inputs =
          IntStream.range(first, Math.min(first + perPass, to)).mapToObj(calls).toList();
      List<Expected> answers = oracle.expect(inputs);
      for (int i = 0; i < inputs.size(); i++) {
        boolean probe = first + i >= 0;
        probeCount += probe ? 1 : 0;
        Judgement judgement = tally(inputs.get(i), answers.get(i), probe);
        if (probe && judgement.verdict() == Verdict.FAIL) {
          TermLocator.locate(product, prepared, oracle, inputs.get(i), judgement)
              .ifPresent(term -> reason = term + "; " + reason);
          return false;
        }
      }
    }
    return true;
  }

  private Judgement tally(Input input, Expected expected, boolean probe) {
    Answer answer = Answer.of(prepared, input);
    Tensor y = expected.exposed(answer);
    if (answer.unwritten().stream()
        .anyMatch(
            i -> expected.share(i, y.getDouble(i)) == 0 && !Double.isFinite(expected.value(i)))) {
      note(Verdict.FAIL, "an output that may hold any value was never written");
    }
    zerosWouldPass = zerosWouldPass && expected.zerosPass();
    allZero = allZero && IntStream.range(0, (int) y.count()).allMatch(i -> expected.value(i) == 0);
    outputs += y.count();
    // A probe's few terms may cancel, and long 16-bit sums stray far; probes show their faults.
    Judgement judgement = probe || narrowSums ? expected.judgeWithoutCeiling(y) : expected.judge(y);
    note(judgement);
    // Probes often land on an exact tie, whose error is the whole bound and says nothing.
    if (!probe || judgement.verdict() == Verdict.FAIL) {
      worstShare = Math.max(worstShare, judgement.worst().share());
      shares = shares.plus(ShareHistogram.of(expected, y));
    }
    return judgement;
  }

  private void note(Judgement judgement) {
    if (judgement.verdict() != Verdict.PASS) {
      note(judgement.verdict(), judgement.summary());
    }
  }

  private void note(Verdict outcome, String why) {
    if (verdict.and(outcome) != verdict) {
      verdict = outcome;
      reason = why;
    }
  }
}
