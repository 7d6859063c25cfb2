package assay.reference;

import java.util.Locale;

/** How a tensor's elements are stored. Types below a byte are packed lowest bits first. */
public enum DType {
  F16(16),
  BF16(16),
  F32(32),
  F64(64),
  BOOL(8),
  U2(2),
  I2(2),
  U4(4),
  I4(4),
  U8(8),
  I8(8),
  U16(16),
  I16(16),
  U32(32),
  I32(32),
  U64(64),
  I64(64);

  private final int bits;

  DType(int bits) {
    this.bits = bits;
  }

  public int bits() {
    return bits;
  }

  /** The bytes that {@code count} elements take. */
  public long bytes(long count) {
    return Math.ceilDiv(count * bits, Byte.SIZE);
  }

  public boolean isFloat() {
    return this == F16 || this == BF16 || this == F32 || this == F64;
  }

  public boolean isInteger() {
    return !isFloat() && this != BOOL;
  }

  public boolean isSignedInteger() {
    return this == I2 || this == I4 || this == I8 || this == I16 || this == I32 || this == I64;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
