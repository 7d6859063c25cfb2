package assay.simulator.internal.ops;

import assay.ptx.Operand;
import assay.ptx.Space;
import assay.ptx.Type;
import assay.reference.BadInputException;
import assay.reference.device.Finding;
import assay.reference.device.TensorMap;
import assay.simulator.internal.engine.MemoryPort;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.SpanPort;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.SharedLayout;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Reach;
import assay.simulator.internal.race.Span;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** A bulk copy or reduction of a {@link Box}. */
final class TensorCopy extends BulkCopy {
  private static final int SHARED_ALIGNMENT = 128;

  private final Operands.Address map;
  private final int[] coordinates;

  /** The source of a store. */
  private final Operands.Address shared;

  TensorCopy(Operands in) {
    super(in, 2);
    int index = target == null ? 0 : 1;
    int rank = in.opcode.choice("1d", "2d", "3d", "4d", "5d").charAt(0) - '0';
    if (!(in.get(index) instanceof Operand.Group(List<Operand> parts))
        || parts.size() != 2
        || in.elements(parts.getLast()).size() != rank) {
      throw in.error("needs a tensor map and " + rank + " coordinates as operand " + (index + 1));
    }
    map = in.address(parts.getFirst(), index, Space.GENERIC);
    coordinates =
        in.elements(parts.getLast()).stream().mapToInt(each -> in.source(each, Type.S32)).toArray();
    shared = in.address(1 - index, Space.SHARED);
  }

  @Override
  void executeThread(Warp warp, Register[] registers, int lane) {
    TensorMap tensor = readMap(warp, lane, map.in(registers, lane));
    int[] corner =
        Arrays.stream(coordinates).map(slot -> (int) registers[slot].get(lane)).toArray();
    check(warp, lane, tensor, corner);
    var box = new Box(tensor, corner);
    if (target == null) {
      store(warp, lane, box, shared.sharedIn(registers, lane));
    } else {
      load(warp, lane, box, target.space(), target.open(warp, registers, lane));
    }
    charge(warp, box.imageBytes());
  }

  private void check(Warp warp, int lane, TensorMap tensor, int[] corner) {
    if (tensor.axes().size() != corner.length) {
      throw invalid(
          warp,
          lane,
          "a copy has %s coordinates, but its tensor map has %s axes"
              .formatted(corner.length, tensor.axes().size()));
    }
    if (Box.bytesOf(tensor) > 1 << SharedLayout.OFFSET_BITS) {
      throw invalid(
          warp,
          lane,
          "a tensor map's box of %s bytes fits no shared memory".formatted(Box.bytesOf(tensor)));
    }
    if (target == null && Arrays.stream(corner).anyMatch(coordinate -> coordinate < 0)) {
      throw invalid(warp, lane, "a tensor store cannot start at " + Arrays.toString(corner));
    }
    if (corner[0] * tensor.element().bytes() % SpanPort.CHUNK != 0) {
      String message =
          "a box starts at element %s of its rows, which is no multiple of 16 bytes"
              .formatted(corner[0]);
      throw warp.fail(Finding.Kind.MISALIGNED, message, "executed", site.instruction(), 1 << lane);
    }
  }

  private void load(Warp warp, int lane, Box box, Space space, List<Delivery> deliveries) {
    if (deliveries.isEmpty()) {
      return;
    }
    SpanPort port = warp.block.worker.spans();
    Page image = port.stage(box.imageBytes());
    Span read = reading(warp, lane, endOfRead(deliveries));
    box.fill(image);
    box.forEachRow(
        false,
        (address, bytes, place) -> {
          port.load(warp, read, Space.GLOBAL, address, bytes, place);
          box.convert(image, place, bytes);
        });
    for (Delivery delivery : deliveries) {
      Span write = writing(warp, lane, delivery.end());
      if (!port.checkAligned(warp, write, space, delivery.address(), SHARED_ALIGNMENT)) {
        throw Stop.finished();
      }
      if (box.map.swizzleBytes() == 0) {
        port.store(warp, write, space, delivery.address(), box.imageBytes(), 0);
      } else {
        port.scatter(warp, write, space, delivery.address(), box.chunks(delivery.address()));
      }
      delivery.complete((long) box.rows * box.rowBytes, false);
    }
  }

  private void store(Warp warp, int lane, Box box, long start) {
    SpanPort port = warp.block.worker.spans();
    port.stage(box.imageBytes());
    Span read = reading(warp, lane, null);
    if (!port.checkAligned(warp, read, Space.SHARED, start, SHARED_ALIGNMENT)) {
      throw Stop.finished();
    }
    box.forEachRun(
        start,
        (address, bytes, place) -> port.load(warp, read, Space.SHARED, address, bytes, place));
    Span write = writing(warp, lane, null);
    if (operation.isEmpty()) {
      box.forEachRow(
          true,
          (address, bytes, place) -> port.store(warp, write, Space.GLOBAL, address, bytes, place));
      return;
    }
    int size = box.map.element().bytes();
    MemoryPort.Update update = reduction(warp, lane, box.map.element());
    box.forEachRow(
        true,
        (address, bytes, place) ->
            port.update(warp, write, Space.GLOBAL, address, bytes, place, size, update));
  }

  private MemoryPort.Update reduction(Warp warp, int lane, TensorMap.Element element) {
    Type type =
        switch (element) {
          case F32, F32_FTZ, TF32, TF32_FTZ -> Type.F32;
          default -> Type.valueOf(element.name());
        };
    Set<Type> allowed =
        switch (operation) {
          case "add" ->
              Set.of(Type.U32, Type.S32, Type.U64, Type.F16, Type.BF16, Type.F32, Type.F64);
          case "min", "max" -> Set.of(Type.U32, Type.S32, Type.U64, Type.S64, Type.F16, Type.BF16);
          case "inc", "dec" -> Set.of(Type.U32);
          default -> Set.of(Type.U32, Type.S32, Type.U64);
        };
    if (!allowed.contains(type)) {
      throw invalid(
          warp, lane, "a tensor of %s cannot be reduced with .%s".formatted(type, operation));
    }
    return Atomics.update(
        operation,
        type,
        element == TensorMap.Element.F32_FTZ || element == TensorMap.Element.TF32_FTZ);
  }

  private TensorMap readMap(Warp warp, int lane, long address) {
    Space space = Addresses.spaceOf(address);
    if (space == Space.LOCAL || space == Space.SHARED) {
      throw invalid(
          warp,
          lane,
          "a tensor map is in "
              + space
              + " memory; it must be in global or constant memory, or a __grid_constant__ parameter");
    }
    SpanPort port = warp.block.worker.spans();
    Page stage = port.stage(TensorMap.BYTES);
    var span =
        new Span(
            warp.clock, lane, site.instruction(), Access.Mode.READ, Manner.MAP, Reach.NONE, null);
    if (!port.checkAligned(warp, span, Space.GENERIC, address, TensorMap.ALIGNMENT)
        || !port.load(warp, span, Space.GENERIC, address, TensorMap.BYTES, 0)) {
      throw Stop.finished();
    }
    byte[] bytes = new byte[TensorMap.BYTES];
    for (int at = 0; at < bytes.length; at++) {
      if (stage.undefinedBits(at, Page.maskOf(1)) != 0) {
        warp.reportUse(
            Objects.requireNonNull(stage.origin(at)),
            site.instruction(),
            lane,
            "is part of a tensor map");
        throw Stop.finished();
      }
      bytes[at] = (byte) stage.get(at, Page.maskOf(1));
    }
    try {
      return TensorMap.of(bytes);
    } catch (BadInputException e) {
      throw invalid(warp, lane, String.valueOf(e.getMessage()));
    }
  }
}
