package assay.golden.internal.fuzz;

import assay.files.Claim;
import assay.files.Model;
import assay.files.internal.io.Failures;
import assay.files.internal.io.OutputFile;
import assay.golden.Verdict;
import assay.golden.fuzz.Scope;
import assay.golden.internal.harness.Allowance;
import assay.golden.internal.harness.Fault;
import assay.golden.internal.harness.Outcome;
import assay.golden.internal.harness.Target;
import assay.golden.internal.harness.Trial;
import assay.golden.internal.result.CaseCounts;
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
import java.util.stream.Stream;

/** Runs a saved case again, under the contract that the claim has now. */
public final class Replay {
  private Replay() {}

  /** Also says so if the case came from somewhere else than {@code here}. */
  public static FuzzResult run(Path file, Target target, Claim claim, Origin here) {
    try (Model model = Model.open(file);
        Target.Session session = target.open()) {
      Trial trial = Failures.at(file, () -> SavedCase.read(model, claim));
      checkFits(trial, target);
      Outcome outcome = session.run(trial, Allowance.UTMOST);
      if (outcome.result() instanceof Outcome.Redraw(Contract promised)) {
        outcome = session.run(trial.withContract(promised), Allowance.UTMOST);
      }
      String savedKind = SavedCase.kind(model);
      // The search has shown that this shape has no reason to take so long.
      Optional<Fault> stall = outcome.stall().filter(fault -> fault.kind().equals(savedKind));
      Consumer<Path> copier = copy -> OutputFile.write(copy, out -> Files.copy(file, out));
      Optional<FailedCase> failure =
          outcome.fault().or(() -> stall).map(fault -> fault.toFailure(trial, List.of(), copier));
      boolean needsOutputs =
          savedKind.equals(Fault.WRONG_RESULT) || savedKind.equals(Fault.IMPLAUSIBLE);
      Optional<String> obstacle = obstacle(outcome.result(), needsOutputs);
      String reason = failure.map(FailedCase::kind).or(() -> obstacle).orElse("");
      Verdict verdict =
          failure.isPresent() && !reason.equals(Fault.IMPLAUSIBLE)
              ? Verdict.FAIL
              : reason.isEmpty() && obstacle.isEmpty() ? Verdict.PASS : Verdict.UNSUPPORTED;
      return new FuzzResult(
          target.name(),
          target.entries(),
          verdict,
          reason,
          0,
          new CaseCounts(Scope.REPLAY, 1, verdict == Verdict.PASS ? 1 : 0, Map.of(), Map.of()),
          failure.stream().toList(),
          FuzzResult.NO_COVERAGE,
          List.of(ShapeLog.once(trial.sizes(), outcome)),
          Stream.concat(here.gapIn(model).stream(), target.unchecked().stream()).toList());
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
          Optional.of(Outcome.Cause.INCOMPLETE.toString());
      case Outcome.Passed _, Outcome.Failed _ -> Optional.empty();
      case Outcome.Refused refused -> Optional.of(refused.reason());
      case Outcome.Abandoned abandoned ->
          Optional.of("the case was abandoned: " + abandoned.cause());
      case Outcome.Redraw redraw ->
          Optional.of("on these values a kernel with " + redraw.contract() + " may overflow");
    };
  }
}
