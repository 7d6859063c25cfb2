package assay.harness.launch;

import assay.reference.device.Counters;
import assay.reference.device.KernelInfo;
import java.util.BitSet;
import java.util.List;

/**
 * A kernel's instructions, and the numbers of their paths.
 *
 * @param name as C++ writes it
 * @param firstPath the number of its first instruction's first path
 * @param cooperates whether its blocks may exchange data
 */
public record Listing(
    String name, List<KernelInfo.Instruction> instructions, int firstPath, boolean cooperates) {
  /** Each instruction has three paths: it ran, its guard was false, and it split a warp. */
  private static final int PATHS_PER_INSTRUCTION = 3;

  /** Adds what one instruction did in a launch to {@code paths}. */
  void note(int instruction, Counters counters, BitSet paths) {
    long[] counts = {counters.lanes(), counters.skippedLanes(), counters.divergences()};
    for (int i = 0; i < counts.length; i++) {
      if (counts[i] > 0) {
        paths.set(path(instruction) + i);
      }
    }
  }

  /** The instructions that {@code paths} leaves out. */
  BitSet neverExecuted(BitSet paths) {
    var idle = new BitSet();
    for (int i = 0; i < instructions.size(); i++) {
      // A branch that is never taken has still been executed.
      boolean passedBy =
          paths.get(path(i) + 1) && instructions.get(i).category() == KernelInfo.Category.CONTROL;
      idle.set(i, !paths.get(path(i)) && !passedBy);
    }
    return idle;
  }

  int path(int instruction) {
    return firstPath + PATHS_PER_INSTRUCTION * instruction;
  }
}
