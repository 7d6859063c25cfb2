package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Type;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.alu.Forms;
import assay.simulator.internal.alu.LaneFunction;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.MemoryPort;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Slot;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongBinaryOperator;

/** {@code atom} and {@code red}. A warp's lanes take their turns from the lowest up. */
final class Atomics extends Op {
  private static final String ORDER = " [relaxed|acquire|release|acq_rel] [cta|cluster|gpu|sys]";
  private static final String ANY =
      "atom|red" + ORDER + " [global|shared|shared::cta|shared::cluster] ";
  private static final String SWAP =
      "atom" + ORDER + " [global|shared|shared::cta|shared::cluster] ";
  private static final String VECTOR = "atom|red" + ORDER + " [global] ";
  private static final String HINT = " [L2::cache_hint] ";

  static final String SYNTAX =
      (ANY + "and|or|xor" + HINT + "b32|b64\n")
          + (ANY + "add" + HINT + "u32|s32|u64|f32|f64\n")
          + (ANY + "min|max" + HINT + "u32|s32|u64|s64\n")
          + (ANY + "inc|dec" + HINT + "u32\n")
          + (ANY + "add noftz" + HINT + "f16|f16x2|bf16|bf16x2\n")
          + (SWAP + "exch" + HINT + "b32|b64\n")
          + (SWAP + "cas b16|b32|b64\n")
          + (VECTOR + "add" + HINT + "v2|v4 f32\n")
          + (VECTOR + "add|min|max noftz" + HINT + "v2|v4|v8 f16|bf16\n")
          + (VECTOR + "add|min|max noftz" + HINT + "v2|v4 f16x2|bf16x2\n");

  private final Request request;
  private final long offset;
  private final int[] targets;
  private final int[] operands;
  private final MemoryPort.Update update;
  private final Set<Space> reachable;
  private final boolean addsPairsInClusters;

  private Atomics(
      Operands in,
      Request request,
      Operands.Address address,
      int[] targets,
      int[] operands,
      int replacement) {
    super(in.site, address.slot(), replacement, Slot.ZERO);
    this.request = request;
    this.offset = address.offset();
    this.targets = targets;
    this.operands = operands;
    update = update(operation(in), in.type(), true);
    addsPairsInClusters = in.type().isPair() && in.routine.linker.shared.packed;
    reachable = in.vectorSize() > 1 ? Set.of(Space.GLOBAL) : Set.of(Space.GLOBAL, Space.SHARED);
  }

  static Step decode(Operands in) {
    Type type = in.type();
    int size = in.vectorSize();
    int at = in.is("atom") ? 1 : 0;
    int count = at + 2 + (in.has("cas") || in.has("L2::cache_hint") ? 1 : 0);
    in.expectCount(count, count);
    boolean acquires = in.has("acquire") || in.has("acq_rel");
    // A sum of floats is no flag, and a result that nothing reads cannot tell the thread anything.
    boolean observes =
        at == 1 && (acquires || (!type.isFloat() && in.routine.uses.isUsed(in.statement)));
    Request request =
        Request.plain(
                in.site.instruction(),
                in.space(),
                Access.Mode.ATOMIC,
                type.bits() / Byte.SIZE,
                size)
            .ordered(in.reach(), observes, acquires, in.has("release") || in.has("acq_rel"))
            .in(manner(in, observes));
    return Step.of(
        KernelInfo.Category.ATOMIC,
        new Atomics(
            in,
            request,
            in.address(at, in.space()),
            at == 1 ? in.vector(0, size, type, true) : new int[0],
            in.vector(at + 1, size, type, false),
            in.has("cas") ? in.source(at + 2, type) : Slot.ZERO));
  }

  private static Manner manner(Operands in, boolean observes) {
    if (in.has("add") && (in.type().isFloat() || !observes)) {
      return in.type().isFloat() ? Manner.SUM : Manner.COUNT;
    }
    if (in.has("exch")) {
      return observes ? Manner.TAKE : Manner.RESET;
    }
    return observes && !in.has("cas") ? Manner.TICKET : Manner.PLAIN;
  }

  /** What an opcode does to memory, or the empty string. */
  static String operation(Operands in) {
    return in.opcode.choice("and", "or", "xor", "add", "min", "max", "inc", "dec", "exch", "cas");
  }

  /** With {@code flushes}, sums of f32 in global memory flush subnormals. */
  static MemoryPort.Update update(String operation, Type type, boolean flushes) {
    return switch (operation) {
      case "exch" -> new Bitwise((_, value) -> value);
      case "and" -> new Bitwise((old, value) -> old & value);
      case "or" -> new Bitwise((old, value) -> old | value);
      case "xor" -> new Bitwise((old, value) -> old ^ value);
      case "cas" -> (old, expected, value, _) -> old == expected ? value : old;
      case "inc" -> (old, limit, _, _) -> old >= limit ? 0 : old + 1;
      case "dec" -> (old, limit, _, _) -> old == 0 || old > limit ? limit : old - 1;
      default -> {
        if (type == Type.F64) {
          yield addDoubles();
        }
        LaneFunction inShared = function(operation + "." + type);
        LaneFunction inGlobal = flushes && type == Type.F32 ? function("add.ftz.f32") : inShared;
        yield (old, value, _, shared) -> (shared ? inShared : inGlobal).apply(old, value, 0, 0);
      }
    };
  }

  /** Treats each bit alone, so flipping the unknown ones shows whether they matter. */
  private record Bitwise(LongBinaryOperator operator) implements MemoryPort.Update {
    @Override
    public long apply(long old, long operand, long second, boolean inSharedMemory) {
      return operator.applyAsLong(old, operand);
    }

    @Override
    public boolean discards(long old, long unknown, long operand) {
      return operator.applyAsLong(old, operand) == operator.applyAsLong(old ^ unknown, operand);
    }
  }

  /** The two spaces differ in which NaN they keep, and global memory leaves it signalling. */
  private static MemoryPort.Update addDoubles() {
    LaneFunction add = function("add.f64");
    return (old, value, _, shared) -> {
      if (shared) {
        return add.apply(value, old, 0, 0);
      }
      long kept = Double.isNaN(Double.longBitsToDouble(value)) ? value : old;
      return Double.isNaN(Double.longBitsToDouble(kept)) ? kept : add.apply(old, value, 0, 0);
    };
  }

  private static LaneFunction function(String opcode) {
    return Objects.requireNonNull(Forms.find(opcode)).function();
  }

  @Override
  protected void execute(Warp warp, Register[] registers, int lanes) {
    MemoryPort memory = warp.memory;
    memory.payload.undefined = 0;
    for (int i = 0; i < operands.length; i++) {
      memory.payload.put(i, registers[operands[i]], lanes);
    }
    System.arraycopy(registers[second].values(), 0, memory.replacements, 0, Lanes.COUNT);
    memory.aim(registers[first], offset, request.space());
    memory.checkSpace(warp, request, lanes, reachable);
    if (addsPairsInClusters) {
      checkNear(warp, lanes);
    }
    memory.update(warp, request, lanes, update);
    for (int i = 0; i < targets.length; i++) {
      memory.payload.deliver(
          warp, i, request.elementBytes() * Byte.SIZE, false, registers[targets[i]], lanes);
    }
  }

  /** PTX allows a sum of pairs in another block, but the hardware gets it wrong. */
  private void checkNear(Warp warp, int lanes) {
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      long address = warp.memory.addresses()[Lanes.first(rest)];
      Space space = request.space() == Space.GENERIC ? Addresses.spaceOf(address) : request.space();
      if (space != Space.GLOBAL && warp.block.ownerOf(address) != warp.block) {
        String message =
            "a pair of 16-bit floats is added to another block's shared memory, where a Hopper adds their bits as one integer; add each alone, or in f32";
        throw warp.fail(
            Finding.Kind.INVALID_OPERAND, message, "executed", site.instruction(), rest);
      }
    }
  }
}
