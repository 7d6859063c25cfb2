package assay.reference.internal.decode;

import assay.reference.FloatType;

/** The numbers that a format's codes can stand for. */
public sealed interface Elements {
  /** The largest finite magnitude. */
  double largest();

  /** The multiples of a power of two, from {@code lowest · unit} to {@code highest · unit}. */
  record Grid(int lowest, int highest, float unit) implements Elements {
    static Grid unsigned(int bits) {
      return new Grid(0, (1 << bits) - 1, 1);
    }

    static Grid signed(int bits) {
      return new Grid(-(1 << (bits - 1)), (1 << (bits - 1)) - 1, 1);
    }

    @Override
    public double largest() {
      return Math.max(-lowest, highest) * (double) unit;
    }
  }

  /** Values that {@code type} holds. */
  record Floats(FloatType type, double largest) implements Elements {}
}
