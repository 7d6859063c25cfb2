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
import assay.reference.Contract;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Runs a saved case again, under the contract that the claim has now. */
public final class Replay {
  private Replay() {}

  public static FuzzResult run(Path file, Target target, Claim claim) {
    try (Model model = Model.open(file);
        Target.Session session = target.open()) {
      Trial trial = Failures.at(file, () -> SavedCase.read(model, claim));
      Outcome outcome = session.run(trial);
      if (outcome.result() instanceof Outcome.Redraw(Contract promised)) {
        outcome = session.run(trial.withContract(promised));
      }
      Consumer<Path> copier = copy -> OutputFile.write(copy, out -> Files.copy(file, out));
      List<FailedCase> failures =
          outcome.fault().stream().map(fault -> fault.toFailure(trial, List.of(), copier)).toList();
      String reason = reason(outcome.result());
      Verdict verdict =
          !failures.isEmpty()
              ? Verdict.FAIL
              : outcome.result() instanceof Outcome.Passed ? Verdict.PASS : Verdict.UNSUPPORTED;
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
          List.of());
    }
  }

  private static String reason(Outcome.Result result) {
    return switch (result) {
      case Outcome.Passed _ -> "";
      case Outcome.Failed failed -> failed.fault().kind();
      case Outcome.Refused refused -> refused.reason();
      case Outcome.Skipped _, Outcome.Redraw _ -> "the case is too large for this target";
    };
  }
}
