package assay.simulator.internal.ops;

import assay.ptx.Operand;
import assay.ptx.Symbol;
import assay.ptx.Type;
import assay.reference.CannotCheckException;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.Control;
import assay.simulator.internal.engine.Frame;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Segment;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Warp;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Branches, returns and traps. */
final class ControlFlow {
  static final String SYNTAX =
      """
      bra|call|ret [uni]
      brx idx [uni]
      exit|trap|brkpt []
      pmevent [mask]
      """;

  private ControlFlow() {}

  static Step decode(Operands in) {
    if (in.is("call")) {
      return Calls.decode(in);
    }
    int operands = in.is("brx") ? 2 : in.is("bra") || in.is("pmevent") ? 1 : 0;
    in.expectCount(operands, operands);
    return switch (in.opcode.mnemonic()) {
      case "bra" -> {
        if (!(in.get(0) instanceof Operand.Name label)) {
          throw in.error("needs a label");
        }
        yield Step.jump(new Branch(in.site), List.of(in.label(label.name())));
      }
      case "brx" -> indexed(in);
      case "ret" -> Step.jump(returning(in.site), List.of());
      case "exit" -> Step.jump(new Leave(in.site, true), List.of());
      case "pmevent" -> Step.nothing(KernelInfo.Category.CONTROL);
      default -> Step.jump(new Trap(in.site), List.of());
    };
  }

  static Control returning(Op.Site site) {
    return new Leave(site, false);
  }

  /** An instruction that ends the run with {@code refusal} if it is ever executed. */
  static Step refuse(Operands in, CannotCheckException refusal) {
    return Step.of(
        KernelInfo.Category.CONTROL, new Refuse(in.site, String.valueOf(refusal.getMessage())));
  }

  private static Step indexed(Operands in) {
    if (!(in.symbol(in.get(1)) instanceof Symbol.Targets list)) {
      throw in.error("needs a .branchtargets list");
    }
    var targets = new ArrayList<Integer>();
    for (String label : list.labels) {
      targets.add(in.label(label));
    }
    return Step.jump(new IndexedBranch(in.site, in.source(0, Type.U32)), targets);
  }

  private static final class Branch extends Control {
    Branch(Op.Site site) {
      super(site);
    }

    @Override
    protected Segment transfer(Warp warp, Segment from) {
      return from.targets.getFirst();
    }
  }

  private static final class IndexedBranch extends Control {
    private final int index;

    IndexedBranch(Op.Site site, int index) {
      super(site);
      this.index = index;
    }

    @Override
    protected @Nullable Segment transfer(Warp warp, Segment from) {
      Register indices = warp.frame.registers[index];
      if (warp.defined(indices, warp.lanes, site.instruction(), "decides a branch") != warp.lanes) {
        throw Stop.finished();
      }
      if (indices.lanesLike(Lanes.first(warp.lanes), warp.lanes) != warp.lanes) {
        warp.diverged(site.instruction());
      }
      for (int rest = warp.lanes; rest != 0; ) {
        long chosen = indices.get(Lanes.first(rest));
        int group = indices.lanesLike(Lanes.first(rest), rest);
        if (chosen >= from.targets.size()) {
          String message =
              "index " + chosen + " is past a list of " + from.targets.size() + " targets";
          throw warp.fail(
              Finding.Kind.INVALID_OPERAND, message, "executed", site.instruction(), group);
        }
        warp.part(group);
        warp.schedule(warp.frame, from.targets.get((int) chosen), group);
        rest &= ~group;
      }
      return null;
    }
  }

  private static final class Leave extends Control {
    private final boolean exits;

    Leave(Op.Site site, boolean exits) {
      super(site);
      this.exits = exits;
    }

    @Override
    protected @Nullable Segment transfer(Warp warp, Segment from) {
      Frame callee = warp.frame;
      Frame caller = callee.caller;
      if (exits || caller == null) {
        warp.exit();
        return null;
      }
      for (int i = 0; i < callee.receivers.size(); i++) {
        warp.stack.pass(
            callee, callee.routine.results.get(i), caller, callee.receivers.get(i), warp.lanes);
      }
      warp.stack.pop(callee, warp.lanes);
      warp.frame = caller;
      return Objects.requireNonNull(callee.call).next;
    }
  }

  private static final class Trap extends Control {
    Trap(Op.Site site) {
      super(site);
    }

    @Override
    protected Segment transfer(Warp warp, Segment from) {
      throw warp.fail(
          Finding.Kind.TRAP, "the kernel aborts", "executed", site.instruction(), warp.lanes);
    }
  }

  private static final class Refuse extends Control {
    private final String message;

    Refuse(Op.Site site, String message) {
      super(site);
      this.message = message;
    }

    @Override
    protected Segment transfer(Warp warp, Segment from) {
      throw new CannotCheckException(message);
    }
  }
}
