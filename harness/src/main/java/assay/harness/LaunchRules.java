package assay.harness;

import assay.reference.device.Counters;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How a job's launches run on a checking device, and what their reports mean for the job. */
public record LaunchRules(Job job, Allowance allowance) {
  /** Enough to see the race behind an undefined value. */
  public static final int MAX_FINDINGS = 4;

  /** What a launch costs, however small. */
  public static final int LAUNCH_WORK = 500;

  /** What a warp's way into and out of a kernel costs. */
  private static final int WARP_WORK = 20;

  /** A matrix instruction takes about as long to simulate as this many others. */
  private static final int MATRIX_WORK = 40;

  private static final Pattern WARPGROUP_COLUMNS = Pattern.compile("\\.m64n(\\d+)k");

  /** More than a warp needs for one k of the largest tile that its registers can hold. */
  private static final int STEPS_PER_K = 400;

  private static final Set<Finding.Kind> RACES =
      Set.of(
          Finding.Kind.SHARED_RACE,
          Finding.Kind.GLOBAL_RACE,
          Finding.Kind.ASYNC_COPY,
          Finding.Kind.ASYNC_MATRIX);

  public RunOptions options(Launch launch) {
    return RunOptions.DEFAULT
        .withOrder(job.setup().order(), job.setup().seed())
        .withThreads(1)
        .withStepBudget(Math.min(allowance.block(), (long) plausibleSteps(launch)))
        .withLaunchBudget(allowance.launch());
  }

  /** What a launch means for its case, if no block that it needs was left out. */
  public Optional<Outcome.Result> verdictOf(RunReport report, Launch launch, int call) {
    Finding cause = cause(report).orElse(null);
    if (cause == null) {
      return report.outOfSteps() ? Optional.of(Outcome.Cause.TOO_DEAR.result()) : Optional.empty();
    }
    Fault fault = Fault.of(cause, call);
    boolean mayYetEnd =
        cause.kind() == Finding.Kind.ENDLESS_LOOP
            && report.outOfSteps()
            && (double) allowance.block() < plausibleSteps(launch);
    return Optional.of(
        mayYetEnd
            ? new Outcome.Abandoned(Outcome.Cause.TOO_DEAR, Optional.of(fault))
            : new Outcome.Failed(fault));
  }

  /** The first finding, unless that is an undefined value which a later race may explain. */
  public static Optional<Finding> cause(RunReport report) {
    List<Finding> findings = report.findings();
    Optional<Finding> first = findings.stream().findFirst();
    return first
        .filter(finding -> finding.kind() == Finding.Kind.UNDEFINED_VALUE)
        .flatMap(_ -> findings.stream().filter(each -> RACES.contains(each.kind())).findFirst())
        .or(() -> first);
  }

  /** In the units of {@link Outcome#work}. */
  public static long work(RunReport report, Launch launch, List<KernelInfo.Instruction> code) {
    long work =
        LAUNCH_WORK + WARP_WORK * report.blocks() * Math.ceilDiv(launch.block().count(), 32);
    for (int i = 0; i < report.counters().size(); i++) {
      Counters counters = report.counters().get(i);
      work += counters.executions() * workOf(code.get(i)) + counters.sectors();
    }
    return work;
  }

  /** A warp's share of a {@code wgmma} is an {@code mma} for every eight columns. */
  private static int workOf(KernelInfo.Instruction instruction) {
    if (instruction.category() != KernelInfo.Category.MATRIX) {
      return 1;
    }
    Matcher columns = WARPGROUP_COLUMNS.matcher(instruction.opcode());
    return MATRIX_WORK * (columns.find() ? Integer.parseInt(columns.group(1)) / 8 : 1);
  }

  /**
   * A block that computes the product alone would be done by then, even if one thread does it all,
   * and if it is padded to a generous tile.
   */
  private double plausibleSteps(Launch launch) {
    Sizes sizes = job.sizes();
    double tile = 2.0 * (sizes.m() + 64) * (sizes.n() + 128);
    double warps = (double) Math.ceilDiv(launch.block().count(), 32);
    return 4e6 + 400 * sizes.terms() + Math.min(tile, STEPS_PER_K * warps) * (sizes.k() + 256);
  }
}
