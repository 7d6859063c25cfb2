package assay.golden.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.Claim;
import assay.golden.Verdict;
import assay.harness.Allowance;
import assay.harness.Fault;
import assay.harness.Job;
import assay.harness.Outcome;
import assay.harness.Referee;
import assay.harness.Runner;
import assay.harness.Target;
import assay.harness.Traits;
import assay.reference.Expression;
import assay.reference.FloatType;
import java.time.Duration;
import java.util.BitSet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a pass needs, on targets that answer by rule. */
class FloorTest {
  private static final Duration AMPLE = Duration.ofHours(1);

  /** As the default run, but ended by its cases, so that no test depends on the machine's speed. */
  private static final FuzzOptions TIMED = new FuzzOptions(0, 400, AMPLE, AMPLE, 1, 1, 1, false);

  private static final Claim DENSE = claim("{'format': 'dense', 'dtype': 'f16'}", "");
  private static final Claim SMALL = DENSE.withLimits(8, 300, 40);

  private static final Outcome.Result WRONG =
      new Outcome.Failed(Fault.fatal(Fault.CRASH, "by rule", 0));

  private record Ruled(Claim claim, boolean claimsEverything, Function<Job, Outcome.Result> rule)
      implements Target, Runner {
    @Override
    public String name() {
      return "ruled";
    }

    @Override
    public Runner open() {
      return this;
    }

    @Override
    public Traits traits() {
      return new Traits(
          claimsEverything ? Traits.Pledge.EVERY_KERNEL : Traits.Pledge.MOST_CASES,
          0.02,
          false,
          false,
          false);
    }

    @Override
    public Outcome run(Job job, Referee referee, Allowance allowance) {
      return new Outcome(
          rule.apply(job), (long) (traits().workPerTerm() * job.sizes().terms()), new BitSet());
    }

    @Override
    public void close() {}
  }

  private static Claim claim(String computes, String more) {
    return Claim.parse(("{'computes': " + computes + more + "}").replace('\'', '"'));
  }

  private static Function<Job, Outcome.Result> when(
      Predicate<Job> condition, Outcome.Result result) {
    return job -> condition.test(job) ? result : Outcome.Passed.WHOLE;
  }

  private static Function<Job, Outcome.Result> refusing(Predicate<Job> condition) {
    return when(condition, new Outcome.Refused("no"));
  }

  private static FuzzReport run(
      Claim claim, FuzzOptions options, Function<Job, Outcome.Result> rule) {
    return new Search(new Ruled(claim, false, rule), claim, options).run(_ -> {});
  }

  private static boolean isDecoder(Job job) {
    return job.sizes().k() >= 4096 && job.sizes().n() >= 4096;
  }

  @Test
  void sendsADecodersShapeInEveryWidth() {
    Claim widths =
        claim(
            "{'format': 'nbits', 'dtype': ['f16', 'f32'], 'bits': [2, 4, 8], 'group': [32, 64]}",
            "");
    FuzzReport result =
        run(
            widths,
            TIMED,
            when(job -> isDecoder(job) && job.computes().format().bits() == 8, WRONG));
    assertThat(result.verdict()).isEqualTo(Verdict.FAIL);
  }

  @Test
  void findsADecodersShapeAmongThoseThatAClaimLists() {
    Claim listed = DENSE.requiring("(K == 64 && N == 8) || (K == 5120 && N == 4608)");
    FuzzReport result = run(listed, TIMED, when(FloorTest::isDecoder, WRONG));
    assertThat(result.verdict()).isEqualTo(Verdict.FAIL);
  }

  @ParameterizedTest
  @CsvSource({
    "K > 200, K >= 300",
    "N > 20, N >= 40",
    "M > 4, M >= 8",
    "M == 1, the least M",
    "K % 8 != 0, a ragged K >= 151",
    "N % 2 != 0, a ragged N >= 21"
  })
  void aRefusedPartOfTheFloorIsNoPassUntilTheClaimLeavesItOut(String refused, String missing) {
    Expression condition = Expression.parse(refused);
    var rule =
        refusing(job -> condition.evaluate(job.sizes().m(), job.sizes().k(), job.sizes().n()) != 0);
    FuzzReport result = run(SMALL, TIMED, rule);
    assertThat(result.verdict()).isEqualTo(Verdict.UNSUPPORTED);
    assertThat(result.reason()).contains(missing, "refused (no)", "'requires'");

    FuzzReport narrowed = run(SMALL.requiring("!(" + refused + ")"), TIMED, rule);
    assertThat(narrowed.verdict()).as("%s", narrowed).isEqualTo(Verdict.PASS);
    assertThat(narrowed.scope()).isEqualTo(Scope.FLOOR);
  }

  @Test
  void asksNoMoreThanConditionsThatTieTheAxesAllow() {
    FuzzReport result =
        run(DENSE.requiring("K * N <= 10000 && M <= N"), TIMED, _ -> Outcome.Passed.WHOLE);
    assertThat(result.verdict()).as("%s", result).isEqualTo(Verdict.PASS);
  }

  @Test
  void onlyABackendMayRefuseAFormatAndNotOneThatWasPickedOut() {
    Claim types =
        claim("{'format': 'dense', 'dtype': ['f16', 'bf16', 'f32']}", "").withLimits(8, 300, 40);
    var rule = refusing(job -> job.computes().type() == FloatType.BF16);
    assertThat(run(types, TIMED, rule).reason()).contains("no case was judged for dense bf16");

    var backend = new Ruled(types, true, rule);
    assertThat(new Search(backend, types, TIMED).run(_ -> {}).verdict()).isEqualTo(Verdict.PASS);
    Claim picked = types.withComputes(types.computes().subList(0, 2));
    assertThat(new Search(backend, picked, TIMED).run(_ -> {}).reason())
        .contains("bf16, which the backend refuses");
  }

  @Test
  void aRunThatEndsBeforeItsFloorSaysWhatIsMissing() {
    FuzzReport result =
        run(SMALL, new FuzzOptions(0, 45, AMPLE, AMPLE, 1, 1, 1, false), _ -> Outcome.Passed.WHOLE);
    assertThat(result.verdict()).isEqualTo(Verdict.UNSUPPORTED);
    assertThat(result.reason()).contains("dense f16", "the least M", "--seconds");
  }

  @Test
  void casesAndShardsStandForThemselvesAndSaySo() {
    FuzzReport cases = run(DENSE, FuzzOptions.ofCases(10), _ -> Outcome.Passed.WHOLE);
    assertThat(cases.verdict()).isEqualTo(Verdict.PASS);
    assertThat(cases.toString()).contains("only the cases asked for", "not checked: of the floor");

    FuzzReport shard =
        run(DENSE, FuzzOptions.ofCases(10).withShard(2, 2), _ -> Outcome.Passed.WHOLE);
    assertThat(shard.scope()).isEqualTo(Scope.SHARD);
    assertThat(shard.toString()).contains("only this shard's cases");
  }

  @Test
  void aFewAnswersAmongRefusalsAreNoPassEvenOfTheCasesAskedFor() {
    var calls = new AtomicInteger();
    FuzzReport result =
        run(SMALL, FuzzOptions.ofCases(500), refusing(_ -> calls.getAndIncrement() > 0));
    assertThat(result.verdict()).isEqualTo(Verdict.UNSUPPORTED);
    assertThat(result.reason()).contains("only 1 of the cases", "499 were refused");
  }

  @Test
  void everyCaseIsJudgedRefusedOrAbandoned() {
    FuzzReport result =
        run(
            SMALL,
            FuzzOptions.ofCases(200),
            job ->
                switch (job.sizes().k() % 5) {
                  case 0 -> new Outcome.Refused("no");
                  case 2 -> new Outcome.Passed(false, false);
                  case 3 -> Outcome.Cause.TOO_LARGE.result();
                  default -> Outcome.Passed.WHOLE;
                });
    assertThat(result.abandoned()).hasSize(2);
    long abandoned = result.abandoned().values().stream().mapToLong(count -> count).sum();
    assertThat(result.passed() + result.refusals().get("no") + abandoned).isEqualTo(200);
  }

  @Test
  void anImplausibleErrorIsNoPassAndYieldsToASureFault() {
    var implausible = new Outcome.Failed(Fault.fatal(Fault.IMPLAUSIBLE, "figures", 0));
    FuzzReport unsure =
        run(SMALL, FuzzOptions.ofCases(50), when(job -> job.sizes().k() == 1, implausible));
    assertThat(unsure.verdict()).isEqualTo(Verdict.UNSUPPORTED);
    assertThat(unsure.failures().getFirst().message()).isEqualTo("figures");

    FuzzReport sure =
        run(SMALL, FuzzOptions.ofCases(200), job -> job.sizes().k() > 250 ? WRONG : implausible);
    assertThat(sure.verdict()).isEqualTo(Verdict.FAIL);
    assertThat(sure.reason()).isEqualTo(Fault.CRASH);
  }

  /** The call ignores interrupts, as a loop in a backend does. */
  @Test
  void aCallThatNeverReturnsNeitherHoldsTheRunUpNorPasses() {
    var gate = new Semaphore(0);
    var calls = new AtomicInteger();
    try {
      FuzzReport result =
          run(
              SMALL,
              FuzzOptions.ofTime(Duration.ofMillis(300)),
              _ -> {
                if (calls.getAndIncrement() > 0) {
                  gate.acquireUninterruptibly();
                }
                return Outcome.Passed.WHOLE;
              });
      assertThat(result.verdict()).isEqualTo(Verdict.UNSUPPORTED);
      assertThat(result.reason()).contains("--seconds");
    } finally {
      gate.release();
    }
  }
}
