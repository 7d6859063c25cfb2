package assay.simulator.internal.alu;

import assay.ptx.Type;

/** Instructions on two 16-bit values in one register. */
final class Pairs {
  private Pairs() {}

  /** Applies {@code element} to both halves if {@code type} is a pair, and else just once. */
  static LaneFunction lift(Type type, LaneFunction element) {
    if (type.element() == type) {
      return element;
    }
    return (a, b, c, _) ->
        element.apply(a, b, c, 0) | element.apply(a >>> 16, b >>> 16, c >>> 16, 0) << 16;
  }
}
