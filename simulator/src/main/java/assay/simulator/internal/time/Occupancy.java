package assay.simulator.internal.time;

import assay.ptx.Symbol;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Launch;
import assay.simulator.internal.engine.Program;
import java.util.Arrays;
import java.util.List;

/**
 * How a launch's blocks fit a GPU.
 *
 * @param registers a guess at those of a thread
 * @param loadRegisters how many of them ptxas gives to loads that it starts early
 * @param resident the most blocks on a multiprocessor at once
 * @param l1Bytes what shared memory leaves of L1
 */
public record Occupancy(
    long blocks,
    int warps,
    int registers,
    int loadRegisters,
    int resident,
    int multiprocessors,
    long l1Bytes) {
  private static final int LANES = 32;
  private static final int REGISTER_FILE = 1 << 16;
  private static final int MOST_REGISTERS = 255;
  private static final int REGISTER_STEP = 8;

  /** Left to itself, ptxas stays within this many where it can, and so starts few loads early. */
  private static final int USUAL_REGISTERS = 32;

  /** It then also recomputes values, and keeps about this share of those that PTX has live. */
  private static final double THRIFT = 0.72;

  private static final int USUAL_LOAD_REGISTERS = 20;
  private static final int RESERVED_SHARED = 1024;

  /** L1 and shared memory together are this much larger than a block's largest share. */
  private static final int LEAST_L1 = 29 * 1024;

  static Occupancy of(Program program, Assembly assembly, Launch launch, DeviceLimits device) {
    int warps = (int) Math.ceilDiv(launch.block().count(), LANES);
    Symbol.Function entry = program.entry();
    int allowed = allowedRegisters(entry, warps);
    boolean bounded = !entry.leastBlocks.isEmpty() || !entry.mostRegisters.isEmpty();
    int live = Math.max(USUAL_REGISTERS, (int) (mostLive(assembly) * (bounded ? 1 : THRIFT)));
    int registers = Math.min(allowed, Math.ceilDiv(live, REGISTER_STEP) * REGISTER_STEP);
    // Only the data-centre chips, sm_80, sm_90 and sm_100, hold 64 warps.
    boolean large = List.of(80, 90, 100, 103).contains(device.computeCapability());
    long shared = launch.sharedBytes() + program.info().staticSharedBytes() + RESERVED_SHARED;
    long byWarps = Math.min(large ? 32 : 16, (large ? 64 : 48) / warps);
    long byRegisters = REGISTER_FILE / (registers * LANES * warps);
    long byMemory = (device.maxSharedBytes() + RESERVED_SHARED) / shared;
    int resident = (int) Math.max(1, Math.min(byWarps, Math.min(byRegisters, byMemory)));
    return new Occupancy(
        launch.grid().count(),
        warps,
        registers,
        bounded
            ? Math.max(USUAL_LOAD_REGISTERS, allowed - USUAL_LOAD_REGISTERS)
            : USUAL_LOAD_REGISTERS,
        resident,
        device.multiprocessors(),
        LEAST_L1 + Math.max(0, device.maxSharedBytes() - resident * shared));
  }

  /** The blocks of the busiest multiprocessor. */
  public long each() {
    return Math.ceilDiv(blocks, multiprocessors);
  }

  /** How many of those run at once. */
  public long together() {
    return Math.min(each(), resident);
  }

  private static int allowedRegisters(Symbol.Function entry, int warps) {
    List<Long> sizes = entry.maxThreads.isEmpty() ? entry.requiredThreads : entry.maxThreads;
    double threads =
        Math.max(warps * LANES, sizes.stream().mapToDouble(n -> n).reduce(1, (a, b) -> a * b));
    long blocks = entry.leastBlocks.isEmpty() ? 1 : Math.max(1, entry.leastBlocks.getFirst());
    long asked = entry.mostRegisters.isEmpty() ? MOST_REGISTERS : entry.mostRegisters.getFirst();
    return Math.clamp(
        Math.min(asked, (long) (REGISTER_FILE / threads / blocks)), REGISTER_STEP, MOST_REGISTERS);
  }

  /** A register lives from its first mention to its last, and through any loop that it enters. */
  private static int mostLive(Assembly assembly) {
    List<Instruction> code = assembly.instructions;
    int[] first = new int[assembly.words.length];
    int[] last = new int[first.length];
    Arrays.fill(first, -1);
    for (int i = 0; i < code.size(); i++) {
      for (int[] registers : List.of(code.get(i).reads, code.get(i).writes)) {
        for (int register : registers) {
          first[register] = first[register] < 0 ? i : first[register];
          last[register] = i;
        }
      }
      int head = code.get(i).target;
      for (int register = 0; head >= 0 && head <= i && register < first.length; register++) {
        if (first[register] >= 0 && first[register] < head && last[register] >= head) {
          last[register] = i;
        }
      }
    }
    int[] change = new int[code.size() + 1];
    for (int register = 0; register < first.length; register++) {
      change[first[register]] += assembly.words[register];
      change[last[register]] -= assembly.words[register];
    }
    Arrays.parallelPrefix(change, Integer::sum);
    return Arrays.stream(change).max().orElse(0);
  }
}
