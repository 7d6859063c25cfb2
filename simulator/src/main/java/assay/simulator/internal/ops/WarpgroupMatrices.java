package assay.simulator.internal.ops;

import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.MatrixQueue;
import assay.simulator.internal.engine.Party;
import assay.simulator.internal.matrix.WarpgroupProduct;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decodes {@code wgmma}, and executes the instructions that order its products. */
final class WarpgroupMatrices extends WholeWarp {
  private static final String ORDERING = "wgmma fence|commit_group|wait_group sync aligned\n";
  static final String SYNTAX = WarpgroupProduct.SYNTAX + ORDERING;

  private final Consumer<MatrixQueue> action;

  private WarpgroupMatrices(Operands in, Consumer<MatrixQueue> action) {
    super(in);
    this.action = action;
  }

  static @Nullable Step decode(Operands in) {
    if (!in.matches(ORDERING)) {
      WarpgroupProduct form =
          WarpgroupProduct.find(in.statement.opcode(), in.architecture().tensorCores());
      return form == null
          ? null
          : Step.of(KernelInfo.Category.MATRIX, new WarpgroupMultiply(in, form));
    }
    int operands = in.has("wait_group") ? 1 : 0;
    in.expectCount(operands, operands);
    int spared = operands == 0 ? 0 : in.choice(0, Integer.MAX_VALUE);
    Consumer<MatrixQueue> action =
        in.has("fence")
            ? MatrixQueue::fence
            : in.has("commit_group") ? MatrixQueue::commit : queue -> queue.await(spared);
    return Step.of(KernelInfo.Category.SYNCHRONIZE, new WarpgroupMatrices(in, action));
  }

  @Override
  boolean execute(Party party) {
    action.accept(party.warp().products());
    return true;
  }
}
