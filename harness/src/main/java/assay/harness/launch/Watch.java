package assay.harness.launch;

import assay.harness.Fault;
import assay.harness.Outcome;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Finding;
import assay.reference.device.Kernel;
import assay.reference.device.KernelInfo;
import assay.reference.device.RunReport;
import assay.runtime.report.KernelLaunch;
import assay.runtime.report.ProgramFinding;
import assay.runtime.report.Supervisor;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Runs the launches that host code makes during a case, and keeps the first thing that ends the
 * case. Launches after that are skipped.
 */
public final class Watch implements Supervisor {
  /** How many of a GEMM's multiply-adds take as long as a simulated warp instruction. */
  private static final int TERMS_PER_WORK = 16;

  /** A call may take this many times what one of its launches may. */
  private static final int LAUNCHES_IN_FULL = 8;

  /** The frame of the program that calls host functions, which is no code of the user's. */
  private static final Pattern CALLER = Pattern.compile(", from caller\\+0x.*");

  private static final RunReport SKIPPED =
      new RunReport(List.of(), List.of(), 0, "", false, List.of());

  private final CheckingDevice device;
  private final Listings listings;
  private final Map<Kernel, Listing> known = new WeakHashMap<>();
  private final Tickets tickets = new Tickets();
  private volatile @Nullable LaunchPolicy policy;
  private volatile Meter meter = new Meter();
  private volatile Outcome.@Nullable Result result;
  private volatile @Nullable RuntimeException obstacle;
  private volatile long simulatingSince;
  private final AtomicLong simulatedNanos = new AtomicLong();
  private volatile boolean computed;

  /** A launch's own fault, which the runtime is about to tell with more of the host's side. */
  private boolean faultFollows;

  public Watch(CheckingDevice device, Listings listings) {
    this.device = device;
    this.listings = listings;
  }

  /** Forgets the last case. */
  public void begin(Meter next) {
    meter = next;
    policy = null;
    result = null;
    obstacle = null;
    computed = false;
    tickets.clear();
  }

  /** The calls so far have been waited for. */
  public void forgetCalls() {
    tickets.clear();
  }

  public void follow(LaunchPolicy next) {
    policy = next;
  }

  /** What has ended the case. Throws what kept a call or a kernel from being run. */
  public Optional<Outcome.Result> result() {
    RuntimeException why = obstacle;
    if (result == null && why != null) {
      throw why;
    }
    return Optional.ofNullable(result);
  }

  public boolean isDecided() {
    return result != null;
  }

  /** Whether the device has computed anything in this case. */
  public boolean hasComputed() {
    return computed;
  }

  /** A clock that stands still while the simulator runs, which is no time of the host's. */
  public long hostNanos() {
    long since = simulatingSince;
    return (since == 0 ? System.nanoTime() : since) - simulatedNanos.get();
  }

  @Override
  public RunReport run(KernelLaunch launch) {
    LaunchPolicy rules = policy;
    if (result != null) {
      return SKIPPED;
    }
    computed = true;
    simulatingSince = System.nanoTime();
    try {
      return rules == null ? launch.run(TO_THE_END) : run(launch, rules);
    } finally {
      simulatedNanos.addAndGet(System.nanoTime() - simulatingSince);
      simulatingSince = 0;
    }
  }

  private RunReport run(KernelLaunch launch, LaunchPolicy rules) {
    KernelInfo info = device.describe(launch.kernel());
    Listing listing =
        known.computeIfAbsent(
            launch.kernel(), _ -> listings.of(launch.name(), info.instructions()));
    RunReport report = launch.run(rules.options(listing, launch.launch()));
    meter.add(listing, launch.launch(), report);
    // The host is told of a launch that CUDA refuses, and may deal with it.
    if (report.findings().stream().anyMatch(each -> each.kind() == Finding.Kind.INVALID_LAUNCH)) {
      return report;
    }
    Outcome.Result verdict = rules.verdict(listing, launch.launch(), report).orElse(null);
    if (verdict instanceof Outcome.Failed(Fault fault)) {
      faultFollows = true;
      return with(
          report,
          report.findings().stream()
              .filter(each -> each.kind().label().equals(fault.kind()))
              .limit(1)
              .toList());
    }
    if (verdict == null && meter.work() > LAUNCHES_IN_FULL * rules.allowance().launch()) {
      verdict = Outcome.Cause.TOO_DEAR.result();
    }
    result =
        verdict != null
            ? verdict
            : tickets.add(rules.call(), launch, info, report).map(Outcome.Failed::new).orElse(null);
    return with(report, List.of());
  }

  private static RunReport with(RunReport report, List<Finding> findings) {
    return new RunReport(
        findings,
        report.counters(),
        report.blocks(),
        "",
        report.outOfSteps(),
        report.unchecked(),
        List.of(),
        report.touched());
  }

  @Override
  public boolean affords(double terms) {
    LaunchPolicy rules = policy;
    long work = (long) (terms / TERMS_PER_WORK);
    if (result == null && rules != null && work > rules.allowance().launch()) {
      result = Outcome.Cause.TOO_DEAR.result();
    }
    meter.add(result == null ? work : 0);
    computed = true;
    return result == null;
  }

  @Override
  public void found(ProgramFinding told) {
    LaunchPolicy rules = policy;
    Fault plain = Fault.of(told.finding(), rules == null ? 0 : rules.call());
    String notes =
        told.notes().stream()
            .map(note -> "\n  " + CALLER.matcher(note).replaceAll(""))
            .collect(Collectors.joining());
    Fault fault = plain.withMessage("in " + told.culprit() + ": " + plain.message() + notes);
    if (result == null) {
      result =
          faultFollows || rules == null ? new Outcome.Failed(fault) : rules.verdictOnHost(fault);
    }
    faultFollows = false;
  }

  @Override
  public void unchecked(String what) {
    listings.noteUnchecked(what);
  }

  @Override
  public void stopped(RuntimeException why) {
    obstacle = why;
  }
}
