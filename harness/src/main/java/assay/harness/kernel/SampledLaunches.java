package assay.harness.kernel;

import assay.harness.Allowance;
import assay.harness.Fault;
import assay.harness.LaunchRules;
import assay.harness.Outcome;
import assay.harness.launch.LaunchPolicy;
import assay.harness.launch.Listing;
import assay.reference.device.Finding;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Runs some blocks of each launch, and tells a kernel's faults from what the missing ones cause.
 */
final class SampledLaunches implements LaunchPolicy {
  /** What stays a fault although the blocks that a block works with are missing. */
  private static final Set<Finding.Kind> LOCAL_FAULTS =
      Set.of(
          Finding.Kind.OUT_OF_BOUNDS,
          Finding.Kind.MISALIGNED,
          Finding.Kind.INVALID_LAUNCH,
          Finding.Kind.SHARED_RACE);

  private final LaunchRules rules;
  private final Function<Launch, List<Long>> chooser;
  private final boolean complete;
  private boolean leftOut;
  private boolean tainted;

  /** {@code complete} tells that no block which runs needs one that does not. */
  SampledLaunches(LaunchRules rules, Function<Launch, List<Long>> chooser, boolean complete) {
    this.rules = rules;
    this.chooser = chooser;
    this.complete = complete;
  }

  @Override
  public Allowance allowance() {
    return rules.allowance();
  }

  @Override
  public int call() {
    return 0;
  }

  @Override
  public RunOptions options(Listing listing, Launch launch) {
    RunOptions options =
        rules
            .options(launch)
            .withBlocks(chooser.apply(launch))
            .withMaxFindings(complete ? 1 : Integer.MAX_VALUE);
    leftOut |= !options.blocks().isEmpty();
    if (complete || !listing.cooperates()) {
      return options;
    }
    // A step for each of a block's terms is ample, unless it takes over the missing blocks' work.
    long ample =
        Allowance.LEAST_FOR_BLOCK
            + (long) (rules.job().sizes().terms() / (double) Math.max(launch.grid().count(), 1));
    return options.withStepBudget(Math.min(ample, options.stepBudget()));
  }

  @Override
  public Optional<Outcome.Result> verdict(Listing listing, Launch launch, RunReport report) {
    if (complete) {
      return rules.verdictOf(report, launch, 0);
    }
    for (Finding finding : report.findings()) {
      Finding.Kind kind = finding.kind();
      // Only a block that exchanges data can wait for missing ones, or take over their work.
      if (!tainted && kind == Finding.Kind.ENDLESS_LOOP && !listing.cooperates()) {
        return rules.verdictOf(report, launch, 0);
      }
      if (!tainted && LOCAL_FAULTS.contains(kind)) {
        return Optional.of(new Outcome.Failed(Fault.of(finding, 0)));
      }
      // What missing blocks did not write spreads as undefined values, which no output may hold.
      tainted = true;
      if (kind != Finding.Kind.UNDEFINED_VALUE) {
        return Optional.of(Outcome.Cause.INCOMPLETE.result());
      }
    }
    return report.outOfSteps() ? Optional.of(Outcome.Cause.TOO_DEAR.result()) : Optional.empty();
  }

  /** The host may have acted on results that are missing, but not by asking for a bad launch. */
  @Override
  public Outcome.Result verdictOnHost(Fault fault) {
    boolean sure =
        !leftOut || (!tainted && fault.kind().equals(Finding.Kind.INVALID_LAUNCH.label()));
    return sure ? new Outcome.Failed(fault) : Outcome.Cause.INCOMPLETE.result();
  }
}
