package assay.harness.kernel;

import assay.harness.spec.Step;
import assay.ptx.reading.Sharing;
import assay.reference.device.Counters;
import assay.reference.device.KernelInfo;
import java.util.BitSet;
import java.util.List;

/**
 * A launch, and what is known of its kernel.
 *
 * @param firstPath the number of its first instruction's first path
 * @param cooperates whether its blocks may exchange data
 */
record Stage(
    Step step,
    String entry,
    List<KernelInfo.Instruction> instructions,
    int firstPath,
    boolean cooperates) {
  /** Each instruction has three paths: it ran, its guard was false, and it split a warp. */
  private static final int PATHS_PER_INSTRUCTION = 3;

  /** A kernel that is launched twice keeps its paths; any other gets the next free ones. */
  static Stage after(
      List<Stage> earlier, Step step, String entry, List<KernelInfo.Instruction> instructions) {
    int firstPath = 0;
    for (Stage stage : earlier) {
      if (stage.step.code().equals(step.code()) && stage.entry.equals(entry)) {
        firstPath = stage.firstPath;
        break;
      }
      firstPath = Math.max(firstPath, stage.path(stage.instructions.size()));
    }
    boolean cooperates = instructions.stream().anyMatch(i -> Sharing.linksBlocks(i.opcode()));
    return new Stage(step, entry, instructions, firstPath, cooperates);
  }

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

  private int path(int instruction) {
    return firstPath + PATHS_PER_INSTRUCTION * instruction;
  }
}
