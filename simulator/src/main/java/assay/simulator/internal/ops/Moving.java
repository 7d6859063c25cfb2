package assay.simulator.internal.ops;

import assay.ptx.Operand;
import assay.ptx.Space;
import assay.ptx.Type;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.alu.Form;
import assay.simulator.internal.alu.Forms;
import assay.simulator.internal.alu.LaneFunction;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Slot;
import assay.simulator.internal.engine.SpecialRegister;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.lane.Dependence;
import assay.simulator.internal.lane.Recipe;
import assay.simulator.internal.lane.WarpLoops;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.SharedLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** {@code mov}, and the instructions that convert and classify addresses. */
final class Moving {
  private static final String SPACES =
      "global|shared|shared::cta|shared::cluster|local|const|param|param::entry";

  static final String SYNTAX =
      "mov [v2|v4] pred|b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64\n"
          + ("cvta [to] " + SPACES + " u64\n")
          + ("isspacep " + SPACES + "\n");

  private Moving() {}

  static Step decode(Operands in) {
    in.expectCount(2, 2);
    List<Op> ops = in.is("mov") ? move(in) : List.of(in.is("cvta") ? convert(in) : classify(in));
    return Step.of(KernelInfo.Category.MOVE, ops);
  }

  private static List<Op> move(Operands in) {
    Type type = in.type();
    List<Operand> targets = in.elements(in.get(0));
    List<Operand> sources = in.elements(in.get(1));
    var ops = new ArrayList<Op>();
    if (targets.size() == in.vectorSize() && sources.size() == in.vectorSize()) {
      if (targets.size() == 1) {
        return List.of(scalar(in, type, in.target(targets.getFirst(), type), sources.getFirst()));
      }
      // A target may be a later source, so all sources are read before any target is written.
      for (int i = 0; i < targets.size(); i++) {
        int held = in.slots.hidden("element " + i, type.bits());
        ops.add(i, scalar(in, type, held, sources.get(i)));
        ops.add(WarpLoops.move(in.site, type, in.target(targets.get(i), type), held, false));
      }
    } else if (targets.size() == 1) {
      Type part = partOf(in, type, sources.size());
      var parts = new ArrayList<Integer>();
      for (Operand source : sources) {
        parts.add(in.source(source, part));
      }
      ops.add(WarpLoops.pack(in.site, type, part, in.target(targets.getFirst(), type), parts));
    } else {
      Type part = partOf(in, type, targets.size());
      int whole = in.source(1, type);
      for (int i = 0; i < targets.size(); i++) {
        int target = in.target(targets.get(i), part);
        if (!in.slots.isIdle(in.symbol(targets.get(i)))) {
          ops.add(WarpLoops.unpack(in.site, type, part, i, target, whole));
        }
      }
    }
    return ops.size() == 1 || in.site.guard() == Op.Site.UNGUARDED
        ? ops
        : List.of(new Sequence(in.site, ops));
  }

  private static Op scalar(Operands in, Type type, int into, Operand source) {
    int from = in.source(source, type);
    if (in.slots.all.get(from) instanceof Slot.Special special
        && special.register() == SpecialRegister.CLOCK) {
      return new ReadClock(in.site, into);
    }
    return WarpLoops.move(in.site, type, into, from, Operands.isNegated(source));
  }

  private static Type partOf(Operands in, Type whole, int parts) {
    Type part = parts == 2 || parts == 4 ? Type.find("b" + whole.bits() / parts) : null;
    if (part == null || in.vectorSize() > 1) {
      throw in.error("cannot split its type into " + parts + " parts");
    }
    return part;
  }

  private static Op convert(Operands in) {
    long window = Addresses.window(in.space());
    int target = in.target(in.get(0), Type.U64);
    int source = in.source(1, Type.U64);
    int shift = in.slots.constant(Long.SIZE, in.has("to") ? -window : window);
    Form add = Objects.requireNonNull(Forms.find("add.u64"));
    var recipe =
        new Recipe(
            in.site,
            add,
            Dependence.UPWARD,
            target,
            Recipe.NONE,
            List.of(source, shift),
            0,
            Recipe.NONE);
    return WarpLoops.choose(Opcode.parse("add.u64"), recipe, true);
  }

  private static Op classify(Operands in) {
    if (in.space() == Space.SHARED && in.routine.linker.shared.packed) {
      return new IsOwnShared(in.site, in.target(in.get(0), Type.PRED), in.source(1, Type.U64));
    }
    Space space = in.space() == Space.CLUSTER ? Space.SHARED : in.space();
    LaneFunction test =
        (address, _, _, _) -> {
          Space found = Addresses.spaceOf(address);
          // The window of a kernel's parameters lies within the global one.
          return found == space || (found == Space.PARAM && space == Space.GLOBAL) ? 1 : 0;
        };
    var form =
        new Form(Type.PRED, List.of(Type.U64), KernelInfo.Category.MOVE, test, false, null, null);
    return Arithmetic.build(in, in.opcode, form, in.statement.operands());
  }

  private static final class IsOwnShared extends Op {
    private final int target;

    IsOwnShared(Op.Site site, int target, int source) {
      super(site, source, Slot.ZERO, Slot.ZERO);
      this.target = target;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      int holds = 0;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        long address = registers[first].get(lane);
        boolean own =
            Addresses.spaceOf(address) == Space.SHARED
                && SharedLayout.rankOf(address) == warp.block.rank;
        holds |= own ? 1 << lane : 0;
      }
      registers[target].setTruth(lanes, holds);
    }
  }

  private static final class ReadClock extends Op {
    private final int target;

    ReadClock(Op.Site site, int target) {
      super(site);
      this.target = target;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      SpecialRegister.CLOCK.read(warp, registers[target], lanes);
    }
  }

  /** The parts of one instruction, so that its guard is counted once. */
  private static final class Sequence extends Op {
    private final Op[] parts;

    Sequence(Op.Site site, List<Op> parts) {
      super(site);
      this.parts = parts.toArray(new Op[0]);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      for (Op part : parts) {
        part.run(warp, registers, lanes);
      }
    }

    @Override
    public void guardUndefined(Warp warp, Register[] registers, int lanes, Origin origin) {
      for (Op part : parts) {
        part.guardUndefined(warp, registers, lanes, origin);
      }
    }
  }
}
