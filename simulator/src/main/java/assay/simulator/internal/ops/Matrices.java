package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Type;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.DirectPort;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.MemoryPort;
import assay.simulator.internal.engine.Party;
import assay.simulator.internal.engine.Payload;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.matrix.MatrixForm;
import assay.simulator.internal.matrix.MatrixForms;
import assay.simulator.internal.matrix.TiledProduct;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.memory.Taint;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.simd.Tiles;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Connects the matrix instructions of {@link MatrixForms} to registers and memory. */
final class Matrices {
  private Matrices() {}

  static @Nullable Step decode(Operands in) {
    MatrixForm form = MatrixForms.find(in.statement.opcode(), in.architecture().tensorCores());
    if (form instanceof MatrixForm.Compute compute) {
      return Step.of(KernelInfo.Category.MATRIX, new Compute(in, compute));
    }
    return form instanceof MatrixForm.Transfer transfer
        ? Step.of(LoadsAndStores.category(in.space()), new Transfer(in, transfer))
        : null;
  }

  private static Type typeOf(MatrixForm form) {
    return form.registerBits() == Long.SIZE ? Type.B64 : Type.B32;
  }

  private static final class Compute extends WholeWarp {
    private final MatrixForm.Compute form;
    private final int[] targets;
    private final int[] sources;
    private final Tiling tiling;
    private final int[] starts;

    Compute(Operands in, MatrixForm.Compute form) {
      super(in);
      List<Integer> sizes = form.sourceRegisters();
      int count = sizes.size() + (form instanceof MatrixForm.Sparse ? 2 : 1);
      in.expectCount(count, count);
      this.form =
          form instanceof MatrixForm.Sparse sparse
              ? sparse.select(in.choice(count - 1, sparse.selectors()))
              : form;
      targets = in.vector(0, form.resultRegisters(), typeOf(form), true);
      int[] all = {};
      for (int i = 0; i < sizes.size(); i++) {
        int[] more = in.vector(i + 1, sizes.get(i), typeOf(form), false);
        all = Arrays.copyOf(all, all.length + more.length);
        System.arraycopy(more, 0, all, all.length - more.length, more.length);
      }
      sources = all;
      starts = new int[sizes.size()];
      for (int i = 1; i < starts.length; i++) {
        starts[i] = starts[i - 1] + sizes.get(i - 1);
      }
      tiling = new Tiling(in, 1, form::tiled);
    }

    @Override
    protected boolean performAtOnce(Warp warp, Register[] registers) {
      TiledProduct product = tiling.product();
      if (product == null || !Tiling.areDefined(registers, sources)) {
        return false;
      }
      Tiles tiles = warp.block.worker.tiles.fit(product.m(), product.n(), product.k());
      Tiling.pack(registers, sources, starts[0], product.a(), tiles.a, 0);
      Tiling.pack(registers, sources, starts[1], product.b(), tiles.b, 0);
      Tiling.pack(registers, sources, starts[2], product.sums(), tiles.sums, 0);
      if (!product.twin().multiply(tiles)) {
        return false;
      }
      Tiling.unpack(warp, registers, targets, product.sums(), tiles.sums, 0);
      warp.clock.meet(Lanes.ALL, true);
      return true;
    }

    @Override
    boolean execute(Party party) {
      Warp warp = party.warp();
      Register[] registers = party.frame().registers;
      long[] inputs = new long[sources.length * Lanes.COUNT];
      long[] outputs = new long[targets.length * Lanes.COUNT];
      Origin origin = null;
      for (int i = 0; i < sources.length; i++) {
        Register source = registers[sources[i]];
        System.arraycopy(source.values(), 0, inputs, i * Lanes.COUNT, Lanes.COUNT);
        origin = origin == null && source.undefined != 0 ? source.origin(Lanes.ALL) : origin;
      }
      String fault =
          form instanceof MatrixForm.Sparse sparse && origin == null ? sparse.fault(inputs) : null;
      if (fault != null) {
        throw warp.fail(
            Finding.Kind.INVALID_OPERAND, fault, "executed", site.instruction(), Lanes.ALL);
      }
      form.execute(inputs, outputs);
      long[] unknown = origin == null ? null : undefinedResults(registers);
      for (int i = 0; i < targets.length; i++) {
        Register target = registers[targets[i]];
        long[] values = target.open(warp, Lanes.ALL);
        System.arraycopy(outputs, i * Lanes.COUNT, values, 0, Lanes.COUNT);
        target.close(values, Lanes.ALL);
        for (int lane = 0; unknown != null && origin != null && lane < Lanes.COUNT; lane++) {
          long bits = unknown[i * Lanes.COUNT + lane];
          target.taint(lane, bits == 0 ? null : new Taint(bits, origin));
        }
      }
      warp.clock.meet(Lanes.ALL, true);
      return true;
    }

    private long[] undefinedResults(Register[] registers) {
      long[] inputs = new long[sources.length * Lanes.COUNT];
      for (int i = 0; i < inputs.length; i++) {
        inputs[i] = registers[sources[i / Lanes.COUNT]].undefinedBits(i % Lanes.COUNT);
      }
      long[] outputs = new long[targets.length * Lanes.COUNT];
      form.propagateUndefined(inputs, outputs);
      return outputs;
    }
  }

  /** The same piece of one register in every lane: an ordinary access of a whole warp. */
  private static final class Round {
    final int register;
    final int offset;
    final int bytes;
    final long[] addresses = new long[Lanes.COUNT];
    int lanes;

    Round(int register, int offset, int bytes) {
      this.register = register;
      this.offset = offset;
      this.bytes = bytes;
    }
  }

  private static final class Rounds implements MatrixForm.Mover {
    private final @Nullable Round[] byPiece;
    final List<Round> all = new ArrayList<>();

    Rounds(int registers) {
      byPiece = new Round[registers * Long.BYTES];
    }

    @Override
    public void move(int lane, int register, int offset, int bytes, long address) {
      Round round = byPiece[register * Long.BYTES + offset];
      if (round == null) {
        round = new Round(register, offset, bytes);
        byPiece[register * Long.BYTES + offset] = round;
        all.add(round);
      }
      round.addresses[lane] = address;
      round.lanes |= 1 << lane;
    }
  }

  private static final class Transfer extends WholeWarp {
    private final MatrixForm.Transfer form;
    private final Space space;
    private final Set<Space> reachable;
    private final Operands.Address address;
    private final int[] fragment;
    private final int stride;

    /** Present for an {@code ldmatrix}. */
    private final @Nullable RowLoad rows;

    Transfer(Operands in, MatrixForm.Transfer form) {
      super(in);
      this.form = form;
      space = in.space();
      reachable = in.is("wmma") ? Set.of(Space.GLOBAL, Space.SHARED) : Set.of(Space.SHARED);
      in.expectCount(2, form.defaultStride() == 0 ? 2 : 3);
      address = in.address(form.isStore() ? 0 : 1, space);
      fragment = in.vector(form.isStore() ? 1 : 0, form.registers(), typeOf(form), !form.isStore());
      stride =
          in.count() == 3
              ? in.source(2, Type.S32)
              : in.slots.constant(Integer.SIZE, form.defaultStride());
      rows = in.is("ldmatrix") ? new RowLoad(in, address, fragment, form.addressLanes()) : null;
    }

    @Override
    protected boolean performAtOnce(Warp warp, Register[] registers) {
      return rows != null && rows.attempt(warp, registers);
    }

    /** The warp acts as one here, so the access is ordered with what each lane does around it. */
    @Override
    boolean execute(Party party) {
      Warp warp = party.warp();
      Register[] registers = party.frame().registers;
      warp.clock.synchronize(Lanes.ALL, true);
      var loaded = new Pieces(form.isStore() ? 0 : fragment.length);
      MemoryPort memory = warp.memory;
      for (Round round : rounds(warp, registers)) {
        Request request = request(round.bytes);
        // A transposing ldmatrix still reads each row once.
        request = round.offset > 0 && form.defaultStride() == 0 ? request.uncounted() : request;
        System.arraycopy(round.addresses, 0, memory.addresses(), 0, Lanes.COUNT);
        if (form.isStore()) {
          offer(memory.payload, registers[fragment[round.register]], round.offset * Byte.SIZE);
          memory.store(warp, request, round.lanes);
        } else {
          load(warp, request, round);
          loaded.insert(memory.payload, round.lanes, round.register, round.offset);
        }
      }
      for (int i = 0; !form.isStore() && i < fragment.length; i++) {
        loaded.copyTo(warp, i, registers[fragment[i]]);
      }
      warp.clock.synchronize(Lanes.ALL, true);
      return true;
    }

    private static void load(Warp warp, Request request, Round round) {
      MemoryPort memory = warp.memory;
      if (request.counted()
          && DirectPort.takes(request)
          && memory.direct.load(warp, request, round.addresses, round.lanes)) {
        memory.payload.undefined = 0;
        memory.direct.window.fetch(0, round.bytes, memory.payload.values[0]);
      } else {
        memory.load(warp, request, round.lanes);
      }
    }

    private List<Round> rounds(Warp warp, Register[] registers) {
      Register base = registers[address.slot()];
      int used = form.addressLanes();
      warp.memory.aim(base, address.offset(), space);
      if (warp.defined(base, used, site.instruction(), "is an address") != used
          || warp.defined(registers[stride], used, site.instruction(), "is a stride") != used
          || !warp.memory.checkAligned(warp, request(1), used, form.alignment())) {
        return List.of();
      }
      warp.memory.checkSpace(warp, request(1), used, reachable);
      long elements = Type.S32.extend(registers[stride].get(0));
      for (int lane = 1; lane < Lanes.COUNT; lane++) {
        if (registers[stride].get(lane) != registers[stride].get(0)) {
          String message = "the threads of a warp give a matrix different strides";
          throw warp.fail(
              Finding.Kind.INVALID_OPERAND, message, "executed", site.instruction(), 1 << lane);
        }
      }
      if (elements % form.strideMultiple() != 0) {
        String message =
            "a matrix's stride of "
                + elements
                + " elements is not a multiple of "
                + form.strideMultiple();
        throw warp.fail(Finding.Kind.MISALIGNED, message, "executed", site.instruction(), used);
      }
      var rounds = new Rounds(fragment.length);
      form.forEachPiece(warp.memory.addresses(), elements, rounds);
      return rounds.all;
    }

    private Request request(int bytes) {
      return Request.plain(
          site.instruction(),
          space,
          form.isStore() ? Access.Mode.WRITE : Access.Mode.READ,
          bytes,
          1);
    }

    private static void offer(Payload payload, Register source, int shift) {
      payload.undefined = 0;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        payload.values[0][lane] = source.get(lane) >>> shift;
        Taint taint = source.taint(lane);
        if (taint != null) {
          payload.taint(0, lane, new Taint(taint.bits() >>> shift, taint.origin()));
        }
      }
    }
  }
}
