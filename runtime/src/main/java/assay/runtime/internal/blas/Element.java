package assay.runtime.internal.blas;

import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** The types of a matrix's elements. */
public enum Element {
  F32(0, 4),
  F64(1, 8),
  F16(2, 2),
  I8(3, 1),
  I32(10, 4),
  BF16(14, 2);

  public final int bytes;

  /** In {@code cudaDataType}. */
  private final int code;

  Element(int code, int bytes) {
    this.code = code;
    this.bytes = bytes;
  }

  public static Element of(int code) {
    return Arrays.stream(values())
        .filter(element -> element.code == code)
        .findAny()
        .orElseThrow(
            () -> new CannotCheckException("the simulator does not support data type " + code));
  }

  double get(ByteBuffer values, int index) {
    return switch (this) {
      case F32 -> values.getFloat(index * bytes);
      case F64 -> values.getDouble(index * bytes);
      case F16 -> Float.float16ToFloat(values.getShort(index * bytes));
      case BF16 -> FloatType.BF16.decode(Short.toUnsignedInt(values.getShort(index * bytes)));
      case I8 -> values.get(index);
      case I32 -> values.getInt(index * bytes);
    };
  }

  void put(ByteBuffer values, int index, double value) {
    switch (this) {
      case F32 -> values.putFloat(index * bytes, (float) value);
      case F64 -> values.putDouble(index * bytes, value);
      case F16 -> values.putShort(index * bytes, Float.floatToFloat16(FloatType.F16.round(value)));
      case BF16 ->
          values.putShort(
              index * bytes, (short) FloatType.BF16.encode(FloatType.BF16.round(value)));
      case I8 -> values.put(index, (byte) value);
      case I32 -> values.putInt(index * bytes, (int) (long) value);
    }
  }
}
