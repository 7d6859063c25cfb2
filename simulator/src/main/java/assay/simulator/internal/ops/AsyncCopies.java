package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Symbol;
import assay.ptx.Type;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.DirectPort;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.MemoryPort;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Payload;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Slot;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;

/**
 * {@code cp.async}. The bytes move at once, and the race check treats their source and their target
 * as in use until the wait, so that an early access is reported whatever it would have seen.
 */
final class AsyncCopies {
  static final String SYNTAX =
      """
      cp async ca|cg shared|shared::cta global [L2::cache_hint] [L2::64B|L2::128B|L2::256B]
      cp async commit_group|wait_group|wait_all
      cp async mbarrier arrive [noinc] [shared|shared::cta] b64
      """;

  private static final int CHUNK = 16;

  private AsyncCopies() {}

  static Step decode(Operands in) {
    if (in.has("mbarrier")) {
      return Mbarriers.decode(in);
    }
    if (in.has("global")) {
      return Step.of(KernelInfo.Category.GLOBAL_MEMORY, copy(in));
    }
    int operands = in.has("wait_group") ? 1 : 0;
    in.expectCount(operands, operands);
    long newest = in.has("wait_group") ? in.constant(0) : 0;
    if (newest < 0) {
      throw in.error("cannot leave " + newest + " groups pending");
    }
    return Step.of(
        KernelInfo.Category.SYNCHRONIZE,
        new Groups(in.site, !in.has("wait_group"), in.has("commit_group") ? -1 : newest));
  }

  private static Op copy(Operands in) {
    int hints = in.has("L2::cache_hint") ? 1 : 0;
    in.expectCount(3 + hints, 4 + hints);
    long bytes = in.constant(2);
    if (bytes != CHUNK && (in.has("cg") || (bytes != 4 && bytes != 8))) {
      throw in.error("cannot copy " + bytes + " bytes");
    }
    int size = in.slots.constant(Integer.SIZE, bytes);
    boolean negated = false;
    if (in.count() == 4 + hints) {
      boolean ignores =
          in.symbol(in.get(3)) instanceof Symbol.Register register && register.bits == 1;
      size = in.source(3, ignores ? Type.PRED : Type.U32);
      negated = Operands.isNegated(in.get(3));
    }
    return new Copy(
        in.site,
        in.address(0, Space.SHARED),
        in.address(1, Space.GLOBAL),
        (int) bytes,
        size,
        negated,
        in.has("cg") ? Manner.UNCACHED : Manner.PLAIN);
  }

  private static Request request(Op.Site site, Space space, int bytes) {
    int element = Math.min(bytes, Long.BYTES);
    Access.Mode mode = space == Space.GLOBAL ? Access.Mode.COPY_SOURCE : Access.Mode.COPY;
    return Request.plain(site.instruction(), space, mode, element, bytes / element);
  }

  private static final class Groups extends Op {
    private final boolean commits;

    /** How many groups may stay pending; negative for no wait. */
    private final long newest;

    Groups(Op.Site site, boolean commits, long newest) {
      super(site);
      this.commits = commits;
      this.newest = newest;
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      if (commits) {
        warp.copies.commit(lanes);
      }
      if (newest >= 0) {
        warp.copies.await(lanes, newest);
      }
    }
  }

  private static final class Copy extends Op {
    private final Operands.Address target;
    private final Operands.Address source;
    private final Request read;
    private final Request write;
    private final boolean negated;

    Copy(
        Op.Site site,
        Operands.Address target,
        Operands.Address source,
        int bytes,
        int size,
        boolean negated,
        Manner manner) {
      super(site, target.slot(), size, Slot.ZERO);
      this.target = target;
      this.source = source;
      this.negated = negated;
      read = request(site, Space.GLOBAL, bytes).in(manner);
      write = request(site, Space.SHARED, bytes);
    }

    @Override
    protected void execute(Warp warp, Register[] registers, int lanes) {
      MemoryPort memory = warp.memory;
      boolean allWhole =
          registers[second].isUniform() && size(registers[second], 0) == read.bytes();
      int whole = allWhole ? lanes : 0;
      int partial = 0;
      for (int rest = lanes & ~whole; rest != 0; rest &= rest - 1) {
        int lane = Lanes.first(rest);
        long size = size(registers[second], lane);
        if (size > read.bytes()) {
          String message = "a copy of " + read.bytes() + " bytes has a source size of " + size;
          throw warp.fail(
              Finding.Kind.INVALID_OPERAND, message, "executed", site.instruction(), 1 << lane);
        }
        whole |= size == read.bytes() ? 1 << lane : 0;
        partial |= size != 0 && size < read.bytes() ? 1 << lane : 0;
      }
      // A lane that copies nothing may have any source address.
      Register from = registers[source.slot()];
      int reading = warp.defined(from, whole | partial, site.instruction(), "is an address");
      Payload payload = memory.payload;
      DirectPort direct = memory.direct;
      if (partial == 0
          && (whole & reading) != 0
          && direct.load(warp, read, from, source.offset(), whole & reading)) {
        payload.undefined = 0;
        for (int i = 0; i < read.elements(); i++) {
          direct.window.fetch(i * Long.BYTES, read.elementBytes(), payload.values[i]);
        }
      } else {
        memory.aim(from, source.offset(), Space.GLOBAL);
        memory.load(warp, read, whole & reading);
      }
      for (int rest = lanes & ~(whole & reading); rest != 0; rest &= rest - 1) {
        payload.values[0][Lanes.first(rest)] = 0;
        payload.values[1][Lanes.first(rest)] = 0;
      }
      if ((partial & reading) != 0) {
        loadPrefixes(warp, registers[second], partial & reading);
      }
      Register to = registers[first];
      if ((payload.undefined & lanes) != 0
          || !direct.store(
              warp, write, to, target.offset(), lanes, payload.values[0], payload.values[1])) {
        memory.aim(to, target.offset(), Space.SHARED);
        memory.store(warp, write, lanes);
      }
    }

    private long size(Register operand, int lane) {
      boolean ignored = (operand.get(lane) != 0) != negated;
      return operand.bits > 1 ? operand.get(lane) : ignored ? 0 : read.bytes();
    }

    /** Loads byte by byte, so that only the bytes asked for must exist. */
    private void loadPrefixes(Warp warp, Register sizes, int lanes) {
      MemoryPort memory = warp.memory;
      memory.checkAligned(warp, read, lanes, read.bytes());
      Pieces pieces = Pieces.from(memory.payload, read.elements());
      Request oneByte = request(site, Space.GLOBAL, 1).in(read.manner());
      long[] addresses = memory.addresses();
      for (int done = 0; done < read.bytes(); done++) {
        int wanting = 0;
        for (int rest = lanes; rest != 0; rest &= rest - 1) {
          wanting |= sizes.get(Lanes.first(rest)) > done ? rest & -rest : 0;
        }
        memory.load(warp, done == 0 ? oneByte : oneByte.uncounted(), wanting);
        pieces.insert(memory.payload, wanting, done / Long.BYTES, done % Long.BYTES);
        for (int lane = 0; lane < Lanes.COUNT; lane++) {
          addresses[lane]++;
        }
      }
      pieces.copyTo(memory.payload);
    }
  }
}
