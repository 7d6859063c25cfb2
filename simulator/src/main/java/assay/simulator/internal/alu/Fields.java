package assay.simulator.internal.alu;

/** Runs of bits inside a register. */
final class Fields {
  static final long WORD = 0xffff_ffffL;

  private Fields() {}

  /** The low {@code width} bits set, for any width from 0 up. */
  static long ones(int width) {
    return width >= Long.SIZE ? -1 : (1L << width) - 1;
  }

  /** A field of at least one bit, extended to 64. */
  static long extract(long value, int position, int width, boolean signed) {
    long top = value << (Long.SIZE - position - width);
    return signed ? top >> -width : top >>> -width;
  }

  static long insert(long target, int position, int width, long field) {
    long mask = ones(width) << position;
    return (target & ~mask) | (field << position & mask);
  }

  /** The nearest value that a field narrower than 64 bits can hold. */
  static long saturate(long value, int width, boolean signed) {
    long greatest = ones(signed ? width - 1 : width);
    return Math.clamp(value, signed ? ~greatest : 0, greatest);
  }

  /** The 64 bits of two 32-bit registers. */
  static long join(long high, long low) {
    return high << Integer.SIZE | (low & WORD);
  }
}
