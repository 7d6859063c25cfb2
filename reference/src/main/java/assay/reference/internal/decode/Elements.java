package assay.reference.internal.decode;

import assay.reference.FloatType;
import assay.reference.format.SpecialCodes;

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

  /** The values of E4M3, with its last code read either way. */
  record E4m3() implements Elements {
    @Override
    public double largest() {
      return SmallFloats.e4m3(Byte.MAX_VALUE, SpecialCodes.MLX);
    }
  }

  /** The values of {@code type}, which have no factors. */
  record Floats(FloatType type) implements Elements {
    @Override
    public double largest() {
      return type.maxFinite();
    }
  }
}
