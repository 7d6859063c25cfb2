package assay.simulator.internal.time;

import assay.simulator.internal.time.Instruction.Role;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Instructions with no real branch among them, in the order that ptxas would give them: each as
 * soon as its operands can be there, so that loads start together.
 *
 * <p>A value is numbered as the register that holds it when the stretch starts, or else as the
 * number of registers plus the place of the instruction that makes it.
 */
final class Stretch {
  final List<Instruction> instructions;
  final int[][] operands;

  /** Places, in the order of issue. */
  final int[] order;

  /** Pairs of a register and the value that it holds afterwards. */
  final int[][] results;

  private final Assembly assembly;
  private final double[] starts;
  private final double[] ends;

  Stretch(List<Instruction> instructions, Assembly assembly, int loadRegisters) {
    this.instructions = instructions;
    this.assembly = assembly;
    int count = instructions.size();
    operands = new int[count][];
    Map<Integer, Integer> values = new HashMap<>();
    for (int i = 0; i < count; i++) {
      Instruction instruction = instructions.get(i);
      operands[i] = IntStream.of(instruction.reads).map(r -> values.getOrDefault(r, r)).toArray();
      for (int register : instruction.writes) {
        values.put(register, assembly.words.length + i);
      }
    }
    results =
        values.entrySet().stream()
            .map(e -> new int[] {e.getKey(), e.getValue()})
            .toArray(int[][]::new);
    starts = new double[count];
    ends = new double[count];
    schedule(loadRegisters);
    order =
        IntStream.range(0, count)
            .boxed()
            .sorted(Comparator.comparingDouble(i -> starts[i]))
            .mapToInt(i -> i)
            .toArray();
  }

  private void schedule(int loadRegisters) {
    double ordered = 0;
    double latest = 0;
    // For shared memory and for global: when the last store and the last access start.
    double[] stored = new double[2];
    double[] accessed = new double[2];
    var inFlight = new ArrayList<Integer>();
    int held = 0;
    for (int i = 0; i < starts.length; i++) {
      Instruction instruction = instructions.get(i);
      int space = instruction.global && instruction.role != Role.COPY ? 1 : 0;
      double start = operandsReady(i);
      switch (instruction.role) {
        case COMPUTE -> {}
        case JUMP ->
            start = Math.max(start, instruction.predicated || i < starts.length - 1 ? 0 : latest);
        case LOAD -> {
          boolean readOnly = instruction.statement.opcode().contains(".nc");
          start = Math.max(start, readOnly ? 0 : Math.max(ordered, stored[space]));
          if (instruction.global) {
            inFlight.add(i);
            held += words(i);
            while (held > loadRegisters && inFlight.size() > 1) {
              int oldest = inFlight.removeFirst();
              held -= words(oldest);
              // Its registers are free once its readers have started.
              start = Math.max(start, ends[oldest] + 1);
            }
          }
          accessed[space] = Math.max(accessed[space], start);
        }
        case STORE, COPY -> {
          start = Math.max(start, Math.max(ordered, accessed[space]));
          stored[space] = start;
          accessed[space] = start;
        }
        default -> {
          ordered = Math.max(Math.max(start, ordered), Math.max(accessed[0], accessed[1]));
          start = instruction.role == Role.BARRIER ? Math.max(ordered, latest) : ordered;
        }
      }
      Cost cost = instruction.cost;
      starts[i] = start;
      ends[i] =
          start
              + (instruction.global
                  ? Parameter.L2_LATENCY.start
                  : cost.delays() * cost.latency().start);
      latest = Math.max(latest, start);
    }
  }

  /** A load from before the stretch may still be under way, so its readers come late. */
  private double operandsReady(int place) {
    int registers = assembly.words.length;
    double ready = 0;
    for (int value : operands[place]) {
      double earlier = assembly.loaded.get(value) ? Parameter.L1_LATENCY.start : 0;
      ready = Math.max(ready, value < registers ? earlier : ends[value - registers]);
    }
    return ready;
  }

  /** The registers that a load holds: its results, and some for its address and its guard. */
  private int words(int place) {
    Instruction load = instructions.get(place);
    int extra = load.statement.guard() == null ? 1 : 2;
    return extra + IntStream.of(load.writes).map(r -> assembly.words[r]).sum();
  }
}
