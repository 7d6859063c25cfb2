package assay.simulator.internal.engine;

import assay.simulator.internal.stencil.Stencil;

/** Counts what an access needs of the memory system, given the address of its first lane. */
final class Traffic {
  private Traffic() {}

  static void global(Tally tally, int instruction, Stencil stencil, long first) {
    tally.add(instruction, Tally.SECTORS, stencil.sectors(first));
    tally.add(instruction, Tally.BYTES_USED, stencil.bytesUsed());
  }

  static void shared(Tally tally, int instruction, Stencil stencil, long first) {
    int passes = stencil.passes(first);
    tally.add(instruction, Tally.SHARED_PASSES, passes);
    tally.add(instruction, Tally.BANK_CONFLICTS, passes - stencil.leastPasses());
  }
}
