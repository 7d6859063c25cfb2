package assay.simulator.internal.ops;

import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Payload;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Taint;
import org.jspecify.annotations.Nullable;

/** Registers' worth of values that are put together from several narrower loads. */
final class Pieces {
  private final long[][] values;
  private final @Nullable Taint[][] taints;

  /** All zeros. */
  Pieces(int registers) {
    values = new long[registers][Lanes.COUNT];
    taints = new Taint[registers][Lanes.COUNT];
  }

  static Pieces from(Payload payload, int elements) {
    var pieces = new Pieces(elements);
    for (int element = 0; element < elements; element++) {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        pieces.values[element][lane] = payload.values[element][lane];
        pieces.taints[element][lane] = payload.taint(element, lane);
      }
    }
    return pieces;
  }

  /** Adds the payload's first element to a register, from its byte {@code offset} up. */
  void insert(Payload payload, int lanes, int register, int offset) {
    int shift = offset * Byte.SIZE;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      values[register][lane] |= payload.values[0][lane] << shift;
      Taint piece = payload.taint(0, lane);
      if (piece != null) {
        Taint before = taints[register][lane];
        long bits = piece.bits() << shift | (before == null ? 0 : before.bits());
        taints[register][lane] = new Taint(bits, piece.origin());
      }
    }
  }

  void copyTo(Payload payload) {
    payload.undefined = 0;
    for (int element = 0; element < values.length; element++) {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        payload.values[element][lane] = values[element][lane];
        if (taints[element][lane] != null) {
          payload.taint(element, lane, taints[element][lane]);
        }
      }
    }
  }

  void copyTo(Warp warp, int register, Register target) {
    target.set(warp, Lanes.ALL, values[register]);
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      target.taint(lane, taints[register][lane]);
    }
  }
}
