package assay.harness.launch;

import assay.harness.LaunchRules;
import assay.harness.Outcome;
import assay.reference.device.Launch;
import assay.reference.device.RunReport;
import java.util.BitSet;

/** What one case has cost so far, and which paths it has taken. */
public final class Meter {
  private final BitSet paths = new BitSet();
  private long work;

  public synchronized void add(long more) {
    work += more;
  }

  public synchronized void add(Listing listing, Launch launch, RunReport report) {
    work += LaunchRules.work(report, launch, listing.instructions());
    for (int i = 0; i < report.counters().size(); i++) {
      listing.note(i, report.counters().get(i), paths);
    }
  }

  public synchronized long work() {
    return work;
  }

  public synchronized Outcome outcome(Outcome.Result result) {
    return new Outcome(result, work, paths);
  }
}
