package assay.golden.fuzz;

import assay.files.Claim;
import assay.files.Model;
import assay.files.io.Failures;
import assay.files.io.OutputFile;
import assay.golden.Verdict;
import assay.golden.internal.trial.Ruling;
import assay.golden.internal.trial.Trial;
import assay.harness.Allowance;
import assay.harness.Coverage;
import assay.harness.Fault;
import assay.harness.Outcome;
import assay.harness.Runner;
import assay.harness.Target;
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
final class Replay {
  private Replay() {}

  /** Also says so if the case came from somewhere else than {@code here}. */
  static FuzzReport run(Path file, Target target, Claim claim, Origin here) {
    try (Model model = Model.open(file);
        Runner runner = target.open()) {
      Trial trial = Failures.at(file, () -> SavedCase.read(model, claim));
      checkFits(trial, target);
      Ruling first = trial.run(runner, Allowance.UTMOST);
      Ruling ruling =
          first.outcome().result() instanceof Outcome.Redraw(Contract promised)
              ? trial.withContract(promised).run(runner, Allowance.UTMOST)
              : first;
      Outcome outcome = ruling.outcome();
      String savedKind = SavedCase.kind(model);
      // The search has shown that this shape has no reason to take so long.
      Optional<Fault> stall = outcome.stall().filter(fault -> fault.kind().equals(savedKind));
      Consumer<Path> copier = copy -> OutputFile.write(copy, out -> Files.copy(file, out));
      Optional<Failure> failure =
          outcome
              .fault()
              .or(() -> stall)
              .map(fault -> Failure.of(trial, ruling, fault, List.of(), copier));
      boolean needsOutputs =
          savedKind.equals(Fault.WRONG_RESULT) || savedKind.equals(Fault.IMPLAUSIBLE);
      Optional<String> obstacle = obstacle(outcome.result(), needsOutputs);
      String reason = failure.map(Failure::kind).or(() -> obstacle).orElse("");
      Verdict verdict =
          failure.isPresent() && !reason.equals(Fault.IMPLAUSIBLE)
              ? Verdict.FAIL
              : reason.isEmpty() && obstacle.isEmpty() ? Verdict.PASS : Verdict.UNSUPPORTED;
      return new FuzzReport(
          target.name(),
          target.code().entries(),
          verdict,
          reason,
          0,
          new CaseCounts(Scope.REPLAY, 1, verdict == Verdict.PASS ? 1 : 0, Map.of(), Map.of()),
          failure.stream().toList(),
          Coverage.UNKNOWN,
          List.of(ShapeLog.once(trial.sizes(), outcome)),
          Stream.concat(here.gapIn(model).stream(), target.code().unchecked().stream()).toList());
    }
  }

  static Optional<String> objection(Path file, Target target, Claim claim) {
    try (Model model = Model.open(file)) {
      checkFits(Failures.at(file, () -> SavedCase.read(model, claim)), target);
      return Optional.empty();
    } catch (CannotCheckException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  /** A case may have been saved by another kind of target. */
  private static void checkFits(Trial trial, Target target) {
    if (trial.setup().isSampled()
        && target.hints().sampling(trial.computes(), trial.sizes()).isEmpty()) {
      throw new CannotCheckException(
          "the case holds only the columns of sampled blocks, which only the simulator can run");
    }
    if (trial.setup().overlapped() && !target.hints().mayOverlap()) {
      throw new CannotCheckException(
          "the case has two calls that overlap, which needs 'concurrent'");
    }
    if (!target.traits().scales()
        && (trial.product().alpha() != 1 || trial.product().beta() != 1)) {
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
