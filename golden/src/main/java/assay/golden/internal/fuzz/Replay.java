package assay.golden.internal.fuzz;

import assay.files.Claim;
import assay.files.Model;
import assay.files.internal.io.Failures;
import assay.files.internal.io.OutputFile;
import assay.golden.Verdict;
import assay.golden.internal.harness.Outcome;
import assay.golden.internal.harness.Target;
import assay.golden.internal.harness.Trial;
import assay.golden.internal.result.FailedCase;
import assay.golden.internal.result.FuzzResult;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** Runs a saved case again, under the contract that the claim has now. */
public final class Replay {
  private Replay() {}

  public static FuzzResult run(Path file, Target target, Claim claim) {
    return run(file, target, claim, _ -> Optional.empty());
  }

  /** Also says so if the case came from somewhere else than {@code here}. */
  public static FuzzResult run(Path file, Target target, Claim claim, Origin here) {
    return run(file, target, claim, here::gapIn);
  }

  private static FuzzResult run(
      Path file, Target target, Claim claim, Function<Model, Optional<String>> gap) {
    try (Model model = Model.open(file);
        Target.Session session = target.open()) {
      Trial trial = Failures.at(file, () -> SavedCase.read(model, claim));
      checkFits(trial, target);
      Outcome outcome = session.run(trial);
      if (outcome.result() instanceof Outcome.Redraw(Contract promised)) {
        outcome = session.run(trial.withContract(promised));
      }
      Consumer<Path> copier = copy -> OutputFile.write(copy, out -> Files.copy(file, out));
      List<FailedCase> failures =
          outcome.fault().stream().map(fault -> fault.toFailure(trial, List.of(), copier)).toList();
      Optional<String> obstacle = obstacle(outcome.result(), SavedCase.isWrongResult(model));
      Verdict verdict =
          !failures.isEmpty()
              ? Verdict.FAIL
              : obstacle.isPresent() ? Verdict.UNSUPPORTED : Verdict.PASS;
      String reason = failures.isEmpty() ? obstacle.orElse("") : failures.getFirst().kind();
      return new FuzzResult(
          target.name(),
          verdict,
          reason,
          0,
          1,
          verdict == Verdict.PASS ? 1 : 0,
          Map.of(),
          failures,
          FuzzResult.NO_COVERAGE,
          List.of(ShapeLog.once(trial.sizes(), outcome)),
          gap.apply(model).stream().toList());
    }
  }

  /** A case may have been saved by another kind of target. */
  private static void checkFits(Trial trial, Target target) {
    if (trial.setup().isSampled() && target.sampling(trial.computes(), trial.sizes()).isEmpty()) {
      throw new CannotCheckException(
          "the case holds only the columns of sampled blocks, which only the simulator can run");
    }
    if (!target.scales() && (trial.product().alpha() != 1 || trial.product().beta() != 1)) {
      throw new CannotCheckException("the case has an alpha or a beta, which only a backend takes");
    }
  }

  /** Why the case could not be checked. */
  private static Optional<String> obstacle(Outcome.Result result, boolean needsOutputs) {
    return switch (result) {
      case Outcome.Passed passed when needsOutputs && !passed.judged() ->
          Optional.of("the sampled blocks finish no output");
      case Outcome.Passed _, Outcome.Failed _ -> Optional.empty();
      case Outcome.Refused refused -> Optional.of(refused.reason());
      case Outcome.Skipped _ -> Optional.of("the case is too large for this target");
      case Outcome.Redraw redraw ->
          Optional.of("on these values a kernel with " + redraw.contract() + " may overflow");
    };
  }
}
