package assay.simulator.internal.ops;

import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;

/** Decodes {@code cp.async.bulk} and {@code cp.reduce.async.bulk}, and executes their waits. */
final class BulkCopies extends Op {
  private static final String SIGNAL = " mbarrier::complete_tx::bytes";
  private static final String HINT = " [L2::cache_hint]";
  private static final String TENSOR = " bulk tensor 1d|2d|3d|4d|5d ";
  private static final String REDUCE = "cp reduce async bulk global shared::cta bulk_group" + HINT;
  private static final String REDUCE_REMOTE =
      "cp reduce async bulk shared::cluster shared::cta" + SIGNAL;

  static final String SYNTAX =
      ("cp async bulk shared::cta|shared::cluster global"
              + SIGNAL
              + " [multicast::cluster]"
              + HINT
              + "\n")
          + ("cp async bulk shared::cluster shared::cta" + SIGNAL + "\n")
          + ("cp async bulk global shared::cta bulk_group" + HINT + "\n")
          + ("cp async bulk prefetch L2 global" + HINT + "\n")
          + (REDUCE + " and|or|xor b32|b64\n")
          + (REDUCE + " add u32|s32|u64|f32|f64\n")
          + (REDUCE + " add noftz f16|bf16\n")
          + (REDUCE + " min|max u32|s32|u64|s64|f16|bf16\n")
          + (REDUCE + " inc|dec u32\n")
          + (REDUCE_REMOTE + " and|or|xor b32\n")
          + (REDUCE_REMOTE + " add u32|s32|u64\n")
          + (REDUCE_REMOTE + " min|max u32|s32\n")
          + (REDUCE_REMOTE + " inc|dec u32\n")
          + ("cp async"
              + TENSOR
              + "shared::cta|shared::cluster global [tile]"
              + SIGNAL
              + " [multicast::cluster]"
              + HINT
              + "\n")
          + ("cp async" + TENSOR + "global shared::cta [tile] bulk_group" + HINT + "\n")
          + ("cp reduce async"
              + TENSOR
              + "global shared::cta add|min|max|inc|dec|and|or|xor [tile] bulk_group"
              + HINT
              + "\n")
          + ("cp async" + TENSOR + "prefetch L2 global [tile]" + HINT + "\n")
          + "cp async bulk commit_group\n"
          + "cp async bulk wait_group [read]\n";

  private static final int COMMIT = -1;

  /** How many groups may stay pending. */
  private final int newest;

  private final boolean onlyReads;

  private BulkCopies(Operands in, int newest) {
    super(in.site);
    this.newest = newest;
    onlyReads = in.has("read");
  }

  static Step decode(Operands in) {
    if (in.has("commit_group") || in.has("wait_group")) {
      int operands = in.has("wait_group") ? 1 : 0;
      in.expectCount(operands, operands);
      int newest = operands == 0 ? COMMIT : in.choice(0, Integer.MAX_VALUE);
      return Step.of(KernelInfo.Category.SYNCHRONIZE, new BulkCopies(in, newest));
    }
    if (in.has("prefetch")) {
      return Step.nothing(KernelInfo.Category.MOVE);
    }
    return Step.of(
        in.has("global") ? KernelInfo.Category.GLOBAL_MEMORY : KernelInfo.Category.SHARED_MEMORY,
        in.has("tensor") ? new TensorCopy(in) : new LinearCopy(in));
  }

  @Override
  protected void execute(Warp warp, Register[] registers, int lanes) {
    if (newest == COMMIT) {
      warp.bulkReads.commit(lanes);
      warp.bulkWrites.commit(lanes);
    } else {
      warp.bulkReads.await(lanes, newest);
      if (!onlyReads) {
        warp.bulkWrites.await(lanes, newest);
      }
    }
  }
}
