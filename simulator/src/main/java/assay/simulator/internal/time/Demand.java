package assay.simulator.internal.time;

import assay.reference.device.DeviceLimits;
import assay.reference.device.Launch;
import assay.simulator.internal.engine.Program;
import assay.simulator.internal.launch.Launcher;
import assay.simulator.internal.memory.GlobalMemory;

/**
 * What a launch asks of a GPU, in counts that no {@link Parameter}'s value changes.
 *
 * @param code the distinct machine instructions that run
 * @param pipes an average block's use of each pipe
 * @param waits the longest chain of waits in an average block
 * @param firstWaits the same in the first wave, which may have started early
 * @param overlaps whether the launch starts before the one ahead has ended
 */
public record Demand(
    Occupancy occupancy,
    double code,
    Amounts pipes,
    Amounts waits,
    Amounts firstWaits,
    boolean overlaps,
    Traffic traffic) {

  /**
   * The whole launch's traffic beyond L1.
   *
   * @param coldBytes read from DRAM
   * @param ifFitsBytes read from L2 if {@code workingBytes} fit there, and else from DRAM
   * @param writtenBytes distinct ones
   * @param commonSectors those of {@code readSectors} that every multiprocessor reads
   * @param hottestWrites the writes to each line of the buffer where they are most crowded
   */
  public record Traffic(
      double coldBytes,
      double ifFitsBytes,
      double writtenBytes,
      double workingBytes,
      double readSectors,
      double commonSectors,
      double writtenSectors,
      double writeRequests,
      double hottestWrites) {}

  /** Samples the launch, and adds what it touches to {@code residents}. */
  public static Demand of(
      Program program,
      Launch launch,
      GlobalMemory memory,
      DeviceLimits device,
      Residents residents,
      boolean overlap) {
    Launcher.checkAccepted(program, launch);
    var assembly = new Assembly(program);
    Occupancy occupancy = Occupancy.of(program, assembly, launch, device);
    var sample = new Sample(program, launch, memory, occupancy.warps());
    double code = 0;
    boolean overlaps = false;
    for (int i = 0; i < assembly.instructions.size(); i++) {
      Instruction instruction = assembly.instructions.get(i);
      instruction.replays = sample.replays(i);
      code += sample.reached(i) ? instruction.cost.issues() : 0;
      overlaps |= overlap && instruction.role == Instruction.Role.AWAIT_KERNEL;
    }
    var caches = new Caches(sample, occupancy, memory, residents.warm());
    var replay = new Replay(assembly, caches, occupancy.loadRegisters());
    Amounts waits = chain(sample, replay, false);
    Amounts pipes = replay.takePipes();
    for (Trace.Block block : sample.blocks.values()) {
      pipes.add(Parameter.PASS_CYCLES, block.passes + sample.sharedPasses());
      pipes.add(Parameter.LINE_CYCLES, block.lines);
      pipes.add(Parameter.CONSTANT_CYCLES, block.constants);
    }
    pipes.scale(1.0 / sample.blocks.size());
    Traffic traffic =
        caches.traffic(
            (double) occupancy.blocks() / sample.blocks.size(), caches.occupy(residents));
    Amounts firstWaits = overlaps ? chain(sample, replay, true) : waits;
    return new Demand(occupancy, code, pipes, waits, firstWaits, overlaps, traffic);
  }

  private static Amounts chain(Sample sample, Replay replay, boolean early) {
    var waits = new Amounts();
    for (Trace.Block block : sample.blocks.values()) {
      for (Moment at = replay.run(block, early); at != null; at = at.before) {
        waits.add(at.wait, at.count / sample.blocks.size());
      }
    }
    return waits;
  }
}
