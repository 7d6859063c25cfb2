package assay.golden.junit;

import assay.golden.Expected;
import assay.golden.Judgement;
import assay.golden.Oracle;
import assay.golden.Verdict;
import assay.golden.fuzz.FuzzReport;
import assay.harness.Answer;
import assay.harness.backend.Snapshot;
import assay.reference.Backend;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assertions;
import org.opentest4j.TestAbortedException;

/** JUnit 5 assertions that need no tolerance. */
public final class MatmulAssertions {
  private MatmulAssertions() {}

  /** Asserts that rounding under the problem's contract plausibly explains every error in y. */
  public static void assertRight(MatmulProblem problem, Tensor y) {
    assertPasses(problem.expected().judgeWithoutCeiling(y), problem.toString());
  }

  /**
   * The same for operands of your own. It also fails if that shows nothing, because the errors are
   * a large share of the outputs, or because zeros would pass too.
   */
  public static void assertRight(Product product, Input input, Contract contract, Tensor y) {
    Expected expected = Oracle.of(product, contract).expect(input);
    assertPasses(expected.judge(y), contract.toString());
    if (expected.zerosPass()
        && IntStream.range(0, (int) y.count()).anyMatch(i -> expected.value(i) != 0)) {
      Assertions.fail("could not be checked: with " + contract + ", zeros would pass too");
    }
  }

  /**
   * Asserts that a backend keeps the contract of its own plan. If it does not support the problem,
   * the test, or the property's try, is aborted.
   */
  public static void assertComputes(Backend backend, MatmulProblem problem) {
    multiply(backend, inRangeFor(backend, problem));
  }

  /**
   * Asserts that each of two backends keeps its contract on the same operands.
   *
   * @return the largest distance between their finite outputs, in ulps of the larger
   */
  public static double assertParity(Backend first, Backend second, MatmulProblem problem) {
    MatmulProblem shared = inRangeFor(second, inRangeFor(first, problem));
    Tensor one = multiply(first, shared);
    Tensor other = multiply(second, shared);
    double farthest = 0;
    for (long i = 0; i < one.count(); i++) {
      double a = one.getDouble(i);
      double b = other.getDouble(i);
      if (Double.isFinite(a - b)) {
        farthest =
            Math.max(
                farthest,
                Math.abs(a - b) / one.floatType().ulp(Math.max(Math.abs(a), Math.abs(b))));
      }
    }
    return farthest;
  }

  /** Asserts that a run of the fuzzer passed. One that could not check anything has not. */
  public static void assertPassed(FuzzReport report) {
    if (report.verdict() != Verdict.PASS) {
      Assertions.fail(report.toString());
    }
  }

  private static MatmulProblem inRangeFor(Backend backend, MatmulProblem problem) {
    Contract promised =
        withPrepared(
            backend, problem, prepared -> prepared.plan(problem.input().workload()).contract());
    boolean fits = Oracle.of(problem.product(), promised).expect(problem.input()).inRange();
    return fits ? problem : problem.under(promised);
  }

  private static Tensor multiply(Backend backend, MatmulProblem problem) {
    return withPrepared(
        backend,
        problem,
        prepared -> {
          Plan plan = prepared.plan(problem.input().workload());
          Expected expected = Oracle.of(problem.product(), plan.contract()).expect(problem.input());
          if (!expected.inRange()) {
            throw new CannotCheckException(
                "these values are outside the range of " + plan.kernel());
          }
          Tensor y = expected.exposed(Answer.of(prepared, problem.input()));
          assertPasses(
              expected.judgeWithoutCeiling(y),
              backend.name() + "'s " + plan.kernel() + " on " + problem);
          return y;
        });
  }

  /** Aborts if the backend refuses the problem, and fails if it changes an input. */
  private static <T> T withPrepared(
      Backend backend, MatmulProblem problem, Function<PreparedProduct, T> work) {
    var inputs = new Snapshot(problem.product(), List.of(problem.input()));
    T result;
    try (PreparedProduct prepared = backend.prepare(problem.product())) {
      result = work.apply(prepared);
    } catch (CannotCheckException e) {
      throw new TestAbortedException(backend.name() + ": " + e.getMessage(), e);
    }
    inputs.restore().ifPresent(change -> Assertions.fail(change + " (" + problem + ")"));
    return result;
  }

  private static void assertPasses(Judgement judgement, String context) {
    if (judgement.verdict() != Verdict.PASS) {
      Assertions.fail(judgement.summary() + " (" + context + ")");
    }
  }
}
