package assay.runtime.internal.kernel;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.Hosting;
import assay.reference.device.Kernel;
import assay.reference.device.KernelInfo;
import assay.reference.device.Launch;
import assay.reference.device.RunReport;
import assay.reference.device.Touched;
import assay.runtime.internal.core.CudaError;
import assay.runtime.internal.core.Machine;
import assay.runtime.internal.core.Specs;
import assay.runtime.internal.core.Status;
import assay.runtime.internal.memory.Heap;
import assay.runtime.internal.order.Cause;
import assay.runtime.internal.order.Work;
import assay.runtime.internal.stream.Operation;
import assay.runtime.internal.stream.Streams;
import assay.runtime.report.KernelLaunch;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Checks launches as CUDA does, and runs them when their turn comes. */
public final class Launches {
  /**
   * What a launch's attributes ask for.
   *
   * @param dependent whether it may start before the kernel ahead of it in its stream has ended
   */
  public record Manner(boolean cooperative, boolean dependent) {
    public static final Manner PLAIN = new Manner(false, false);
  }

  private static final int TALLEST_GRID = 65_535;
  private static final int DEEPEST_BLOCK = 64;
  private static final int PORTABLE_CLUSTER = 8;

  private static final Pattern SYSTEM_FENCE = Pattern.compile("(membar|fence).*\\.sys");
  private static final Pattern RAISES_FLAG =
      Pattern.compile("st\\.volatile(?!\\.shared).*|(st|atom|red)\\..*release.*\\.sys.*");

  private static final Pattern POLLS =
      Pattern.compile("ld\\.volatile(?!\\.shared).*|(ld|atom)\\..*\\.sys.*");

  private final Machine machine;
  private final Heap heap;
  private final Streams streams;
  private final StringBuilder printed = new StringBuilder();

  public Launches(Machine machine, Heap heap, Streams streams) {
    this.machine = machine;
    this.heap = heap;
    this.streams = streams;
  }

  /** What kernels have printed since this was last asked. */
  public String takePrinted() {
    String text = printed.toString();
    printed.setLength(0);
    return text;
  }

  public Operation operation(Routine routine, Launch launch, Manner manner, Cause cause) {
    try {
      check(routine, launch, manner);
    } catch (CudaError e) {
      throw e.of(cause);
    }
    return new Operation(Operation.Type.KERNEL, cause, work -> run(routine, launch, manner, work));
  }

  private void check(Routine routine, Launch launch, Manner manner) {
    Dim3 grid = launch.grid();
    Dim3 block = launch.block();
    if (!fits(grid, Integer.MAX_VALUE, TALLEST_GRID)) {
      throw refusal(
          Status.INVALID_CONFIGURATION,
          "the grid " + grid + " is not within (1, 1, 1) and (2147483647, 65535, 65535)");
    }
    if (!fits(block, Specs.MOST_THREADS, Specs.MOST_THREADS)
        || block.z() > DEEPEST_BLOCK
        || block.count() > Specs.MOST_THREADS) {
      throw refusal(
          Status.INVALID_CONFIGURATION,
          "the block " + block + " must have 1 to 1024 threads, and at most 64 along z");
    }
    if (!routine.takes(block.count())) {
      boolean bounded = routine.traits().mostThreads() > 0;
      throw refusal(
          bounded ? Status.INVALID_VALUE : Status.LAUNCH_OUT_OF_RESOURCES,
          "the block has %s threads, but the kernel's %s allow %s"
              .formatted(
                  block.count(),
                  bounded ? "launch bounds" : "registers",
                  routine.get(Routine.Attribute.MOST_THREADS)));
    }
    int room = routine.get(Routine.Attribute.MOST_DYNAMIC_SHARED);
    if (launch.sharedBytes() < 0 || launch.sharedBytes() > room) {
      throw refusal(
          Status.INVALID_VALUE,
          "it asks for %s bytes of dynamic shared memory, but the kernel's MaxDynamicSharedMemorySize is %s"
              .formatted(launch.sharedBytes(), room));
    }
    Dim3 cluster = launch.cluster().orElse(Dim3.of(1));
    if (cluster.count() > PORTABLE_CLUSTER && routine.get(Routine.Attribute.LARGE_CLUSTERS) == 0) {
      throw refusal(
          Status.INVALID_CLUSTER_SIZE,
          "a cluster of over 8 blocks needs NonPortableClusterSizeAllowed");
    }
    if (manner.cooperative) {
      long most =
          (long) routine.occupancy(block.count(), launch.sharedBytes())
              * machine.specs.limits.multiprocessors();
      if (grid.count() > most) {
        throw refusal(
            Status.COOPERATIVE_LAUNCH_TOO_LARGE,
            "the cooperative grid has %s blocks, but the GPU holds %s at once"
                .formatted(grid.count(), most));
      }
    }
  }

  private void run(Routine routine, Launch launch, Manner manner, Work work) {
    Work ahead = machine.lastLaunch;
    boolean early =
        manner.dependent
            && ahead != null
            && !ahead.isAwaited()
            && ahead.timeline() == work.timeline()
            && ahead.tick() + 1 == work.tick();
    if (!early) {
      machine.device.synchronize();
    }
    Kernel kernel = routine.kernel();
    List<Hosting.Loan> loans = heap.loans();
    RunReport report;
    try {
      report =
          machine
              .reports
              .supervisor()
              .run(
                  new KernelLaunch(
                      kernel,
                      routine.name,
                      launch,
                      work,
                      options ->
                          machine.hosting.run(kernel, launch, options, manner.cooperative, loans)));
    } catch (CannotCheckException | BadInputException e) {
      throw new CannotCheckException("kernel " + routine.name + ": " + e.getMessage(), e);
    }
    printed.append(report.printed());
    checkIndependentOfHost(routine, report);
    tell(routine, report, work.cause());
    if (!report.findings().isEmpty() && report.blocks() < launch.grid().count()) {
      streams.fail(Status.LAUNCH_FAILURE);
    }
    machine.lastLaunch = work;
    // The device checks a kernel that waits. One that never does overlaps all of the kernel ahead.
    boolean overlaps = early && !executes(routine, report, "griddepcontrol.wait"::equals);
    heap.use(
        work,
        report.touched(),
        other -> work.clock().includes(other) && !(overlaps && other.equals(ahead)));
    if (!loans.isEmpty() && signalsHost(routine, report)) {
      heap.excuse(work.clock());
    }
  }

  /**
   * Whether a kernel may have told the host, through the host's memory, that its results are there.
   */
  private static boolean signalsHost(Routine routine, RunReport report) {
    Set<Touched.Way> ways =
        report.touched().stream()
            .filter(span -> span.address() < Hosting.FIRST_DEVICE_ADDRESS)
            .map(Touched::way)
            .collect(Collectors.toSet());
    boolean flags = ways.contains(Touched.Way.STRONG_WRITE);
    return (flags && executes(routine, report, RAISES_FLAG.asMatchPredicate()))
        || ((flags || ways.contains(Touched.Way.WEAK_WRITE))
            && executes(routine, report, SYSTEM_FENCE.asMatchPredicate()));
  }

  /** The program waits while its kernel runs, so it cannot set a flag for it. */
  private static void checkIndependentOfHost(Routine routine, RunReport report) {
    Set<Finding.Kind> stuck = EnumSet.of(Finding.Kind.DEADLOCK, Finding.Kind.ENDLESS_LOOP);
    if (report.findings().stream().anyMatch(finding -> stuck.contains(finding.kind()))
        && report.touched().stream()
            .anyMatch(
                span ->
                    span.way() == Touched.Way.READ && span.address() < Hosting.FIRST_DEVICE_ADDRESS)
        && executes(routine, report, POLLS.asMatchPredicate())) {
      throw new CannotCheckException(
          "kernel " + routine.name + " may be waiting for the host, which cannot run meanwhile");
    }
  }

  private void tell(Routine routine, RunReport report, Cause cause) {
    for (Finding finding : report.findings()) {
      Finding readable = readable(finding, routine);
      if (finding.kind() == Finding.Kind.INVALID_LAUNCH) {
        boolean cluster = finding.message().replace(routine.entry, "").contains("cluster");
        throw refusal(
                cluster ? Status.INVALID_CLUSTER_SIZE : Status.INVALID_VALUE,
                readable.message().replace(routine.name + ": ", ""))
            .of(cause);
      }
      heap.report(readable, cause);
      failureOf(finding).ifPresent(streams::fail);
    }
    for (Finding remark : report.remarks()) {
      machine.reports.remark(
          List.of(remark.kind(), routine.name),
          () -> heap.explain(readable(remark, routine), cause));
    }
    report
        .unchecked()
        .forEach(what -> machine.reports.unchecked(what.replace(routine.entry, routine.name)));
  }

  /** The error where a GPU would stop the kernel. It does not notice a short overrun or a race. */
  private static Optional<Status> failureOf(Finding finding) {
    return Optional.ofNullable(
        switch (finding.kind()) {
          case OUT_OF_BOUNDS -> finding.memory().isEmpty() ? Status.ILLEGAL_ADDRESS : null;
          case MISALIGNED -> Status.MISALIGNED_ADDRESS;
          case TRAP -> finding.message().contains("assert") ? Status.ASSERT : Status.LAUNCH_FAILURE;
          case DEADLOCK, ENDLESS_LOOP -> Status.LAUNCH_TIMEOUT;
          case INVALID_OPERAND -> Status.LAUNCH_FAILURE;
          default -> null;
        });
  }

  private static Finding readable(Finding finding, Routine routine) {
    String message = finding.message().replace(routine.entry, routine.name);
    return new Finding(finding.kind(), message, finding.memory(), finding.sites());
  }

  private static boolean executes(Routine routine, RunReport report, Predicate<String> opcode) {
    List<KernelInfo.Instruction> instructions = routine.info().instructions();
    return IntStream.range(0, report.counters().size())
        .anyMatch(
            i -> report.counters().get(i).lanes() > 0 && opcode.test(instructions.get(i).opcode()));
  }

  private static boolean fits(Dim3 size, long x, long other) {
    return Math.min(size.x(), Math.min(size.y(), size.z())) >= 1
        && size.x() <= x
        && Math.max(size.y(), size.z()) <= other;
  }

  private static CudaError refusal(Status status, String why) {
    return status.refusal(Finding.Kind.INVALID_LAUNCH, why);
  }
}
