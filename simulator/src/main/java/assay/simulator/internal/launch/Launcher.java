package assay.simulator.internal.launch;

import assay.ptx.Space;
import assay.reference.BadInputException;
import assay.reference.KernelFaultException;
import assay.reference.device.Argument;
import assay.reference.device.Finding;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.simulator.internal.engine.Bystanders;
import assay.simulator.internal.engine.Grid;
import assay.simulator.internal.engine.Observer;
import assay.simulator.internal.engine.Program;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Tally;
import assay.simulator.internal.engine.Worker;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.GlobalMemory;
import assay.simulator.internal.memory.Journal;
import assay.simulator.internal.memory.Region;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Runs a launch. Its meaning is that of the blocks running one after another.
 *
 * <p>Blocks run on several threads only as long as that cannot be told apart: a fault, or a wait
 * for a later block, undoes the attempt, and the next one uses a single thread.
 */
public final class Launcher {
  /** A store hears of one racing warp at a time, so a block's worth of rounds may be needed. */
  private static final int MOST_EXCUSES = 40;

  private Launcher() {}

  /** The launch does not wait for {@code assembled}, and is undone if that refuses it. */
  public static RunReport run(
      Program program,
      CompletableFuture<Ptxas.Answer> assembled,
      Launch launch,
      RunOptions options,
      GlobalMemory memory,
      int mostThreads) {
    Region parameters = parameters(program, launch.arguments());
    String refusal = Limits.refusal(program, launch);
    if (refusal == null && assembled.isDone()) {
      refusal = Limits.refusal(assembled.join(), launch);
    }
    if (refusal != null) {
      return refused(program, refusal);
    }
    var grid = new Grid(program, launch, options, parameters);
    grid.warpsByRegisters = () -> Limits.mostWarps(assembled.join());
    Worker first = attempt(grid, memory, memory.openJournal(), mostThreads);
    Worker last =
        first.bystanders.explain(first.reporter.findings) ? excuseBystanders(first) : first;
    if (waitsForEarlierBlocks(last)) {
      last.journal.undo();
      RunOptions inOrder = options.withOrder(RunOptions.Order.FORWARD, 0);
      return run(program, assembled, launch, inOrder, memory, mostThreads);
    }
    Ptxas.Answer answer = assembled.join();
    refusal = Limits.refusal(answer, launch);
    if (refusal != null) {
      last.journal.undo();
      return refused(program, refusal);
    }
    last.journal.commit();
    last.overlap.commit();
    return new RunReport(
        last.reporter.findings,
        last.tally.counters(),
        last.finishedBlocks,
        last.printed.toString(),
        last.outOfSteps,
        Limits.unchecked(answer, program.entry(), launch),
        last.reporter.remarks,
        List.of());
  }

  /**
   * Runs blocks only for the observer to see, on one thread. Memory that nothing wrote reads as
   * zeros, and is left as it was. The launch must pass {@link #checkAccepted}.
   */
  public static RunReport observe(
      Program program, Launch launch, RunOptions options, GlobalMemory memory, Observer observer) {
    var grid = new Grid(program, launch, options, parameters(program, launch.arguments()));
    grid.observer = observer;
    Worker last = attempt(grid, memory, memory.openJournal().lenient(), 1);
    last.journal.undo();
    return new RunReport(
        last.reporter.findings,
        last.tally.counters(),
        last.finishedBlocks,
        "",
        last.outOfSteps,
        List.of());
  }

  /** Throws a {@link KernelFaultException} if a GPU would refuse the launch. */
  public static void checkAccepted(Program program, Launch launch) {
    String refusal = Limits.refusal(program, launch);
    if (refusal != null) {
      throw new KernelFaultException(program.entry().name + ": " + refusal);
    }
  }

  /**
   * Whether a launch may be stuck only because its blocks started out of order. PTX promises no
   * order, but GPUs start blocks by their number, and split-K semaphores rely on that.
   */
  private static boolean waitsForEarlierBlocks(Worker worker) {
    List<Finding> findings = worker.reporter.findings;
    return worker.grid.options.order() != RunOptions.Order.FORWARD
        && !findings.isEmpty()
        && findings.stream().allMatch(finding -> finding.kind() == Finding.Kind.DEADLOCK)
        && worker.grid.clusters > worker.grid.residents();
  }

  private static RunReport refused(Program program, String why) {
    var finding =
        new Finding(
            Finding.Kind.INVALID_LAUNCH,
            program.entry().name + ": " + why,
            Optional.empty(),
            List.of());
    return new RunReport(List.of(finding), new Tally(program).counters(), 0, "", false, List.of());
  }

  /** Returns a run that shows the racing loads' values to be unused, or else the faulty run. */
  private static Worker excuseBystanders(Worker faulty) {
    Grid grid = faulty.grid;
    Worker last = faulty;
    for (int round = 0;
        round < MOST_EXCUSES && last.bystanders.explain(last.reporter.findings);
        round++) {
      grid.excused.addAll(last.bystanders);
      last = attempt(grid, faulty.global, last.journal.undo(), 1);
      if (last.reporter.findings.isEmpty() && last.bystanders.isEmpty()) {
        return last;
      }
    }
    grid.excused = new Bystanders();
    return attempt(grid, faulty.global, last.journal.undo(), 1);
  }

  /** Runs the launch to its end, and leaves the worker's journal open. */
  private static Worker attempt(Grid grid, GlobalMemory memory, Journal first, int mostThreads) {
    int threads = grid.options.launchBudget() == Long.MAX_VALUE ? mostThreads : 1;
    for (Journal journal = first; ; journal = journal.undo()) {
      var worker = new Worker(grid, memory, journal);
      if (grid.observer != null) {
        grid.observer.restart();
      }
      Stop.Reason reason = Stop.Reason.FINISHED;
      try {
        new Scheduler(worker, threads).runBlocks();
      } catch (Stop stop) {
        reason = stop.reason;
      } catch (RuntimeException | OutOfMemoryError e) {
        journal.undo();
        throw e;
      }
      if (reason == Stop.Reason.FINISHED) {
        return worker;
      }
      threads = reason == Stop.Reason.SERIALIZE ? 1 : threads;
    }
  }

  private static Region parameters(Program program, List<Argument> arguments) {
    List<Integer> sizes = program.info().parameterBytes();
    String kernel = program.entry().name;
    if (arguments.size() != sizes.size()) {
      throw new BadInputException(
          "%s takes %d arguments, but got %d".formatted(kernel, sizes.size(), arguments.size()));
    }
    long bytes =
        sizes.isEmpty() ? 0 : program.parameterOffsets().getLast() + (long) sizes.getLast();
    var region = new Region("parameters", Space.PARAM, Addresses.KERNEL_PARAMETERS, bytes);
    region.fill((byte) 0);
    for (int i = 0; i < sizes.size(); i++) {
      byte[] value = arguments.get(i).bytes();
      if (value.length != sizes.get(i)) {
        throw new BadInputException(
            "argument %d of %s has %d bytes, but its parameter has %d"
                .formatted(i + 1, kernel, value.length, sizes.get(i)));
      }
      for (int at = 0; at < value.length; at++) {
        region.put(program.parameterOffsets().get(i) + (long) at, 1, value[at]);
      }
    }
    return region;
  }
}
