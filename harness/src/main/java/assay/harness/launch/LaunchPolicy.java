package assay.harness.launch;

import assay.harness.Allowance;
import assay.harness.Fault;
import assay.harness.LaunchRules;
import assay.harness.Outcome;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.Optional;

/** How the launches of one call run, in their order, and what their reports mean. */
public interface LaunchPolicy {
  Allowance allowance();

  /** Which of the job's calls it is. */
  int call();

  RunOptions options(Listing listing, Launch launch);

  /** A result, if the launch ends the case. */
  Optional<Outcome.Result> verdict(Listing listing, Launch launch, RunReport report);

  /** What it means that the host's own calls had a fault, or that its code crashed. */
  default Outcome.Result verdictOnHost(Fault fault) {
    return new Outcome.Failed(fault);
  }

  /** Every block runs, so every finding counts. */
  record Whole(LaunchRules rules, int call) implements LaunchPolicy {
    @Override
    public Allowance allowance() {
      return rules.allowance();
    }

    @Override
    public RunOptions options(Listing listing, Launch launch) {
      return rules.options(launch).withMaxFindings(LaunchRules.MAX_FINDINGS);
    }

    @Override
    public Optional<Outcome.Result> verdict(Listing listing, Launch launch, RunReport report) {
      return rules.verdictOf(report, launch, call);
    }
  }
}
