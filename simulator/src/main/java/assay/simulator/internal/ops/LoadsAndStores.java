package assay.simulator.internal.ops;

import assay.ptx.Operand;
import assay.ptx.Space;
import assay.ptx.Symbol;
import assay.ptx.Type;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.DirectPort;
import assay.simulator.internal.engine.EvenLoad;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.MemoryPort;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Slot;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.lane.WarpLoops;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import org.jspecify.annotations.Nullable;

/** {@code ld} and {@code st} in every space, and the cache hints. */
final class LoadsAndStores {
  private static final String SHARED = "shared|shared::cta|shared::cluster";
  private static final String SCOPE = "cta|cluster|gpu|sys";
  private static final String EVICT =
      " [L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate] [L2::cache_hint]";
  private static final String FETCH = " [L2::64B|L2::128B|L2::256B]";
  private static final String DATA =
      " [v2|v4] b8|b16|b32|b64|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64\n";
  private static final String PRIORITY =
      "L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged";

  static final String SYNTAX =
      ("ld [weak|volatile] [global|" + SHARED + "|local|const|param|param::entry|param::func]")
          + (" [ca|cg|cs|lu|cv] [nc]" + EVICT + FETCH + DATA)
          + ("ld [mmio] relaxed|acquire "
              + SCOPE
              + " [global|"
              + SHARED
              + "]"
              + EVICT
              + FETCH
              + DATA)
          + ("ldu [global]" + DATA)
          + ("st [weak|volatile] [global|"
              + SHARED
              + "|local|param|param::func] [wb|cg|cs|wt]"
              + EVICT
              + DATA)
          + ("st [mmio] relaxed|release " + SCOPE + " [global|" + SHARED + "]" + EVICT + DATA)
          + "prefetch [global|local] L1|L2|L2::evict_last|L2::evict_normal\n"
          + "prefetch [const|param] tensormap\n"
          + "prefetchu L1\n"
          + "applypriority [global] L2::evict_normal\n"
          + ("createpolicy [fractional|range] [global] "
              + PRIORITY
              + " [L2::evict_first|L2::evict_unchanged] b64\n");

  private static final int WIDEST = 16;

  private LoadsAndStores() {}

  static Step decode(Operands in) {
    if (in.is("createpolicy")) {
      in.expectCount(1, 4);
      int policy = in.target(in.get(0), Type.B64);
      return Step.of(
          KernelInfo.Category.MOVE, WarpLoops.move(in.site, Type.B64, policy, Slot.ZERO, false));
    }
    if (!in.is("ld") && !in.is("ldu") && !in.is("st")) {
      in.expectCount(1, 2);
      in.address(0, in.space());
      return Step.nothing(KernelInfo.Category.MOVE);
    }
    int operands = in.has("L2::cache_hint") ? 3 : 2;
    in.expectCount(operands, operands);
    if (in.type().bits() / Byte.SIZE * in.vectorSize() > WIDEST) {
      throw in.unsupported("accesses of more than 16 bytes, as in " + in.statement.opcode());
    }
    return Step.of(category(in.space()), in.is("st") ? store(in) : load(in));
  }

  static KernelInfo.Category category(Space space) {
    return switch (space) {
      case GLOBAL -> KernelInfo.Category.GLOBAL_MEMORY;
      case SHARED, CLUSTER -> KernelInfo.Category.SHARED_MEMORY;
      case LOCAL -> KernelInfo.Category.LOCAL_MEMORY;
      case GENERIC -> KernelInfo.Category.GENERIC_MEMORY;
      case CONST, PARAM -> KernelInfo.Category.MOVE;
    };
  }

  private static Request request(Operands in, Access.Mode mode) {
    return Request.plain(
        in.site.instruction(), in.space(), mode, in.type().bits() / Byte.SIZE, in.vectorSize());
  }

  private static Op load(Operands in) {
    int[] targets = in.vector(0, in.vectorSize(), in.type(), true);
    Request request = request(in, in.has("nc") ? Access.Mode.READ_ONLY : Access.Mode.READ);
    if (in.space() == Space.PARAM
        && targets.length == 1
        && in.get(1) instanceof Operand.Address at
        && at.base() != null
        && in.statement.scope().find(at.base()) instanceof Symbol.Variable variable) {
      Integer start = in.routine.linker.parameterOffset(variable);
      int bytes = request.bytes();
      if (start != null
          && at.offset() >= 0
          && at.offset() <= variable.bytes - bytes
          && (start + at.offset()) % bytes == 0) {
        return new LoadParameter(in.site, targets[0], in.type(), start + (int) at.offset());
      }
    }
    boolean mayPoll = in.has("volatile") || in.has("cv");
    if (in.has("relaxed")
        || in.has("acquire")
        || (mayPoll && in.routine.polling().steers(in.statement))) {
      request = request.ordered(in.reach(), true, in.has("acquire"), false).in(Manner.POLL);
    } else if (in.space() != Space.PARAM && in.routine.polling().isGuess(in.statement)) {
      request = request.ordered(in.reach(), false, false, false);
    } else if (mayPoll || in.has("cg")) {
      request = request.in(Manner.UNCACHED);
    }
    boolean signed = false;
    for (int target : targets) {
      signed |= in.type().isSigned() && in.slots.bits(target) > in.type().bits();
    }
    return new Load(in.site, request, in.address(1, in.space()), signed, targets);
  }

  private static Op store(Operands in) {
    Request request = request(in, Access.Mode.WRITE);
    if (in.has("volatile") || in.has("relaxed") || in.has("release")) {
      request = request.ordered(in.reach(), false, false, in.has("release")).in(Manner.RESET);
    }
    return new Store(
        in.site,
        request,
        in.address(0, in.space()),
        in.vector(1, in.vectorSize(), in.type(), false));
  }

  static Op store(Op.Site site, Request request, Operands.Address address, int source) {
    return new Store(site, request, address, new int[] {source});
  }

  private static final class LoadParameter extends Op {
    private final int target;
    private final Type type;
    private final int offset;

    LoadParameter(Op.Site site, int target, Type type, int offset) {
      super(site);
      this.target = target;
      this.type = type;
      this.offset = offset;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      registers[target].setUniform(
          warp, lanes, type.extend(warp.block.parameter(offset, type.mask())));
    }
  }

  private static final class Load extends Op {
    private final Request request;
    private final long offset;
    private final int bits;
    private final boolean signed;
    private final int[] targets;
    private final boolean direct;
    private final @Nullable EvenLoad even;

    Load(Op.Site site, Request request, Operands.Address address, boolean signed, int[] targets) {
      super(site, address.slot(), Slot.ZERO, Slot.ZERO);
      this.request = request;
      this.offset = address.offset();
      this.bits = request.elementBytes() * Byte.SIZE;
      this.signed = signed;
      this.targets = targets;
      direct = DirectPort.takes(request);
      even = signed ? null : EvenLoad.of(request, offset, targets);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      if (even != null && lanes == Lanes.ALL && even.attempt(warp, registers[first], registers)) {
        return;
      }
      DirectPort port = warp.memory.direct;
      if (direct && port.load(warp, request, registers[first], offset, lanes)) {
        port.window.deliver(warp, request, signed, registers, targets, lanes);
      } else {
        load(warp, registers, lanes);
      }
    }

    /** A load from an undefined address is faulty, and gives zeros. */
    @Override
    protected void executeUndefined(Warp warp, Register[] registers, int lanes) {
      int faulty = lanes & registers[first].undefined;
      super.executeUndefined(warp, registers, lanes);
      for (int target : targets) {
        registers[target].clear(faulty);
      }
    }

    private void load(Warp warp, Register[] registers, int lanes) {
      MemoryPort memory = warp.memory;
      memory.aim(registers[first], offset, request.space());
      memory.load(warp, request, lanes);
      for (int i = 0; i < targets.length; i++) {
        memory.payload.deliver(warp, i, bits, signed, registers[targets[i]], lanes);
      }
    }
  }

  private static final class Store extends Op {
    private final Request request;
    private final long offset;
    private final int[] sources;
    private final boolean direct;

    Store(Op.Site site, Request request, Operands.Address address, int[] sources) {
      super(site, address.slot(), Slot.ZERO, Slot.ZERO);
      this.request = request;
      this.offset = address.offset();
      this.sources = sources;
      direct = DirectPort.takes(request) && request.space() != Space.GLOBAL;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      if (!direct || !storeDirectly(warp, registers, lanes)) {
        store(warp, registers, lanes);
      }
    }

    private boolean storeDirectly(Warp warp, Register[] registers, int lanes) {
      for (int source : sources) {
        if ((registers[source].undefined & lanes) != 0) {
          return false;
        }
      }
      long[][] words = warp.memory.payload.values;
      long[] low = sources.length == 1 ? registers[sources[0]].values() : words[0];
      int size = request.elementBytes();
      for (int i = 0; sources.length > 1 && i < sources.length; i++) {
        insert(
            registers[sources[i]].values(),
            size,
            i * size % Long.BYTES,
            words[i * size / Long.BYTES]);
      }
      return warp.memory.direct.store(
          warp, request, registers[first], offset, lanes, low, words[1]);
    }

    /**
     * Puts an element into each lane's word, above the {@code skip} bytes that are there already.
     */
    private static void insert(long[] element, int size, int skip, long[] words) {
      long mask = Page.maskOf(size);
      int shift = skip * Byte.SIZE;
      long kept = (1L << shift) - 1;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        words[lane] = (words[lane] & kept) | (element[lane] & mask) << shift;
      }
    }

    private void store(Warp warp, Register[] registers, int lanes) {
      MemoryPort memory = warp.memory;
      memory.payload.undefined = 0;
      for (int i = 0; i < sources.length; i++) {
        memory.payload.put(i, registers[sources[i]], lanes);
      }
      memory.aim(registers[first], offset, request.space());
      memory.store(warp, request, lanes);
    }
  }
}
