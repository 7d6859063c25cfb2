package assay.simulator.internal.time;

import assay.reference.CannotCheckException;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.simulator.internal.engine.Program;
import assay.simulator.internal.launch.Launcher;
import assay.simulator.internal.memory.GlobalMemory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A few blocks of a launch, run and recorded. They are chosen to show what blocks share: the
 * anchor, one far from it along each axis, and as far as the budget goes its neighbours and some
 * others.
 */
final class Sample {
  /** The warp instructions after which no block is added that is not needed. */
  private static final long BUDGET = 60_000;

  /** The trace of a longer block would take too much memory. */
  private static final long MOST_STEPS = 1 << 22;

  private static final long MOST_TOGETHER = 1 << 16;

  /** Each further constant delays a load as long as this many bank conflicts. */
  private static final int CONSTANT_PASSES = 6;

  private static final int NEIGHBOURS = 4;
  private static final int OTHERS = 5;
  private static final RunOptions OPTIONS =
      RunOptions.DEFAULT.withStepBudget(MOST_STEPS).withMaxFindings(Integer.MAX_VALUE);

  final Dim3 grid;
  final long anchor;

  /** By index in the grid. */
  final Map<Long, Trace.Block> blocks = new LinkedHashMap<>();

  private final Program program;
  private final Launch launch;
  private final GlobalMemory memory;
  private final int warps;

  // By instruction, over all the blocks that ran.
  private final double[] executions;
  private final double[] passes;
  private final double[] constants;
  private long blocksRun;

  Sample(Program program, Launch launch, GlobalMemory memory, int warps) {
    this.program = program;
    this.launch = launch;
    this.memory = memory;
    this.warps = warps;
    executions = new double[program.info().instructions().size()];
    passes = new double[executions.length];
    constants = new double[executions.length];
    grid = launch.grid();
    anchor = grid.x() / 4 / NEIGHBOURS * NEIGHBOURS;
    Set<Long> needed = new LinkedHashSet<>(List.of(anchor, far(0), far(1), far(2)));
    for (long index : candidates(needed)) {
      if (Arrays.stream(executions).sum() > BUDGET && !needed.contains(index)) {
        break;
      }
      var trace = new Trace(Set.of(0), warps, executions.length);
      RunReport report =
          Launcher.observe(program, launch, OPTIONS.withBlocks(List.of(index)), memory, trace);
      if (report.blocks() == 0) {
        runTogether(needed, report);
        break;
      }
      blocks.put(index, trace.block(0));
      count(report, trace);
    }
  }

  /** Through shared memory's banks, in an average block. */
  double sharedPasses() {
    return Arrays.stream(passes).sum() / blocksRun;
  }

  boolean reached(int instruction) {
    return executions[instruction] > 0;
  }

  /** The bank passes beyond the first that an instruction needs, on average. */
  double replays(int instruction) {
    double times = Math.max(1, executions[instruction]);
    return Math.max(0, passes[instruction] / times - 1)
        + CONSTANT_PASSES * Math.max(0, constants[instruction] / times - 1);
  }

  /** The block half the grid away from the anchor; the anchor itself where the axis has size 1. */
  long far(int axis) {
    return anchor
        + switch (axis) {
          case 0 -> grid.x() / 2;
          case 1 -> grid.y() / 2 * grid.x();
          default -> grid.z() / 2 * grid.x() * grid.y();
        };
  }

  /** The anchor and the recorded blocks that follow it along x. */
  List<Long> run() {
    var run = new ArrayList<Long>();
    for (long i = anchor;
        i < Math.min(anchor + NEIGHBOURS, grid.x()) && blocks.containsKey(i);
        i++) {
      run.add(i);
    }
    return run.subList(0, Integer.highestOneBit(run.size()));
  }

  private Set<Long> candidates(Set<Long> needed) {
    var all = new LinkedHashSet<>(needed);
    for (long i = anchor; i < Math.min(anchor + NEIGHBOURS, grid.x()); i++) {
      all.add(i);
    }
    double golden = (Math.sqrt(5) - 1) / 2;
    for (int i = 1; i <= OTHERS; i++) {
      all.add((long) (i * golden % 1 * grid.count()));
    }
    return all;
  }

  /** A block that waits for others needs the whole grid. */
  private void runTogether(Set<Long> needed, RunReport alone) {
    boolean waits =
        alone.findings().getLast().kind() == Finding.Kind.DEADLOCK && grid.count() <= MOST_TOGETHER;
    Set<Integer> turns = needed.stream().map(Long::intValue).collect(Collectors.toSet());
    var trace = new Trace(turns, warps, executions.length);
    RunReport report = waits ? Launcher.observe(program, launch, OPTIONS, memory, trace) : alone;
    if (report.blocks() < grid.count()) {
      throw new CannotCheckException(
          "cannot estimate %s from a sample: %s"
              .formatted(program.entry().name, report.findings().getLast().message()));
    }
    blocks.clear();
    needed.forEach(index -> blocks.put(index, trace.block(index.intValue())));
    count(report, trace);
  }

  private void count(RunReport report, Trace trace) {
    blocksRun += report.blocks();
    for (int i = 0; i < executions.length; i++) {
      executions[i] += report.counters().get(i).executions();
      passes[i] += report.counters().get(i).sharedPasses();
      constants[i] += trace.constants(i);
    }
  }
}
