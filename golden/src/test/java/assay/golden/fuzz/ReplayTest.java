package assay.golden.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.Verdict;
import assay.golden.internal.generate.Operands;
import assay.golden.internal.generate.Values;
import assay.golden.internal.trial.Recipe;
import assay.golden.internal.trial.Trial;
import assay.harness.Allowance;
import assay.harness.Fault;
import assay.harness.Hints;
import assay.harness.Job;
import assay.harness.Outcome;
import assay.harness.Referee;
import assay.harness.Runner;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.harness.Target;
import assay.harness.Traits;
import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.device.RunOptions;
import assay.reference.format.DenseFormat;
import assay.reference.format.Layout;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayTest {
  private static final Computes DENSE =
      Computes.of(new DenseFormat(FloatType.F16, Layout.NK), FloatType.F16);
  private static final Claim CLAIM = Claim.of(List.of(DENSE));
  private static final Recipe RECIPE =
      new Recipe(DENSE, Sizes.of(1, 64, 100), Values.plain(1), Setup.PLAIN);

  @TempDir Path folder;

  /** Runs nothing, and answers as it is told. */
  private record Scripted(boolean samples, Function<Job, Outcome.Result> answer)
      implements Target, Runner, Hints {
    @Override
    public String name() {
      return "scripted";
    }

    @Override
    public Claim claim() {
      return CLAIM;
    }

    @Override
    public Runner open() {
      return this;
    }

    @Override
    public Traits traits() {
      return new Traits(Traits.Pledge.MOST_CASES, 1, false, false, false);
    }

    @Override
    public Hints hints() {
      return this;
    }

    @Override
    public Optional<Sampling> sampling(Computes computes, Sizes sizes) {
      return samples ? Optional.of(new Sampling(_ -> 0.01, true)) : Optional.empty();
    }

    @Override
    public Outcome run(Job trial, Referee referee, Allowance allowance) {
      return new Outcome(answer.apply(trial), 0, new BitSet());
    }

    @Override
    public void close() {}
  }

  private FuzzReport replay(Trial trial, String kind, int call, Target target) {
    Path file = folder.resolve("case.safetensors");
    SavedCase.write(file, trial, Fault.of(kind, "", call), Optional.empty());
    return Replay.run(file, target, CLAIM, Origin.ofWorker("scripted"));
  }

  /** Three calls go 1, 0, 1, and four go 0, 1, 0, 1. */
  @ParameterizedTest
  @CsvSource({"1, 0, 1", "2, 0, 1", "2, 1, 2", "3, 0, 2", "3, 1, 3", "4, 0, 3", "4, 1, 4"})
  void theCallsThatLedToAFaultAreMadeAgain(int calls, int faulty, int replayed) {
    Trial saved =
        RECIPE.with(new Setup(RunOptions.Order.FORWARD, 0, false, false, calls, 0)).build();
    var target =
        new Scripted(
            false,
            trial -> {
              assertThat(trial.setup().calls()).isEqualTo(replayed);
              assertThat(trial.calls().getLast().x().toFloats())
                  .isEqualTo(saved.calls().get(faulty).x().toFloats());
              return Outcome.Passed.WHOLE;
            });
    assertThat(replay(saved, Fault.CRASH, faulty, target).verdict()).isEqualTo(Verdict.PASS);
  }

  @Test
  void aWrongResultIsNotGoneUnlessOutputsAreJudged() {
    Trial sampled = RECIPE.with(Setup.PLAIN.withBlocks(2)).build();
    var blind = new Scripted(true, _ -> new Outcome.Passed(false, false));
    assertThat(replay(sampled, Fault.WRONG_RESULT, 0, blind).verdict())
        .isEqualTo(Verdict.UNSUPPORTED);
    assertThat(replay(sampled, "out-of-bounds", 0, blind).verdict()).isEqualTo(Verdict.PASS);
  }

  @Test
  void aCaseThatTheTargetCannotTakeIsNotItsFault() {
    var plain = new Scripted(false, _ -> new Outcome.Failed(Fault.of(Fault.CRASH, "", 0)));
    Trial sampled = RECIPE.with(Setup.PLAIN.withBlocks(2)).build();
    assertThatThrownBy(() -> replay(sampled, Fault.CRASH, 0, plain))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContaining("sampled blocks");
    Trial whole = RECIPE.build();
    Operands halved = Operands.of(whole.product().withAlpha(0.5f), whole.calls(), DENSE.contract());
    assertThatThrownBy(
            () ->
                replay(new Trial(DENSE, whole.sizes(), halved, Setup.PLAIN), Fault.CRASH, 0, plain))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContaining("alpha");
  }
}
