package assay.simulator.internal.ops;

import assay.ptx.Operand;
import assay.ptx.Symbol;
import assay.reference.device.Finding;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Warp;
import java.util.List;

/**
 * An instruction that each thread executes for itself, and of which all operands must be defined.
 */
abstract class ThreadOp extends Op {
  private final int[] operands;

  ThreadOp(Operands in) {
    this(in, in.statement.operands());
  }

  /** Of which only these operands must be. */
  ThreadOp(Operands in, List<Operand> steering) {
    super(in.site);
    operands =
        in.statement.symbols(steering).stream()
            .filter(Symbol.Register.class::isInstance)
            .mapToInt(symbol -> in.slots.register((Symbol.Register) symbol))
            .toArray();
  }

  abstract void executeThread(Warp warp, Register[] registers, int lane);

  @Override
  protected final void execute(Warp warp, Register[] registers, int lanes) {
    int defined = lanes;
    for (int slot : operands) {
      defined =
          warp.defined(registers[slot], defined, site.instruction(), "is an address or a size");
    }
    for (int rest = defined; rest != 0; rest &= rest - 1) {
      executeThread(warp, registers, Lanes.first(rest));
    }
  }

  final Stop invalid(Warp warp, int lane, String message) {
    return warp.fail(
        Finding.Kind.INVALID_OPERAND, message, "executed", site.instruction(), 1 << lane);
  }
}
