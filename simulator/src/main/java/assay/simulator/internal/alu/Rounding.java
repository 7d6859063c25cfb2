package assay.simulator.internal.alu;

/** A rounding mode, to a float or to an integer. */
public enum Rounding {
  NEAREST_EVEN,
  TOWARD_ZERO,
  DOWN,
  UP;

  /** The mode that an opcode names; to nearest if it names none. */
  public static Rounding of(Opcode opcode) {
    return switch (opcode.choice("rz", "rzi", "rm", "rmi", "rp", "rpi")) {
      case "rz", "rzi" -> TOWARD_ZERO;
      case "rm", "rmi" -> DOWN;
      case "rp", "rpi" -> UP;
      default -> NEAREST_EVEN;
    };
  }

  /**
   * Rounds to an odd double, which any narrower format then rounds as it would the exact value.
   *
   * @param side the sign of the exact value minus {@code nearest}
   */
  static double toOdd(double nearest, int side) {
    if (side == 0 || (Double.doubleToRawLongBits(nearest) & 1) != 0) {
      return nearest;
    }
    return side > 0 ? Math.nextUp(nearest) : Math.nextDown(nearest);
  }

  double toInteger(double value) {
    if (this == NEAREST_EVEN) {
      return Math.rint(value);
    }
    return shrinks(value < 0) == (value < 0) ? Math.ceil(value) : Math.floor(value);
  }

  /** Whether values of this sign are always rounded toward zero. */
  boolean shrinks(boolean negative) {
    return this == TOWARD_ZERO || this == (negative ? UP : DOWN);
  }

  /**
   * Rounds to a double, given the nearest one.
   *
   * @param side the sign of the exact value minus {@code nearest}
   */
  double fromNearest(double nearest, int side) {
    if (side == 0 || this == NEAREST_EVEN) {
      return nearest;
    }
    boolean negative = nearest == 0 ? side < 0 : nearest < 0;
    if (shrinks(negative) == negative) {
      return side > 0 ? Math.nextUp(nearest) : nearest;
    }
    return side < 0 ? Math.nextDown(nearest) : nearest;
  }
}
