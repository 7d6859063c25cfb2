package assay.reference;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * Row-major, little-endian elements in a segment, which may be mapped, unaligned or on the heap.
 * Elements are addressed by their flat index.
 */
public record Tensor(DType dtype, Shape shape, MemorySegment data) {
  private static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

  public Tensor {
    long expected = dtype.bytes(shape.count());
    if (data.byteSize() != expected) {
      throw new BadInputException(
          "%s %s takes %s bytes, but has %s".formatted(dtype, shape, expected, data.byteSize()));
    }
  }

  /** A new tensor of zeros on the heap. */
  public static Tensor zeros(DType dtype, Shape shape) {
    long bytes = dtype.bytes(shape.count());
    if (bytes <= MAX_ARRAY_LENGTH) {
      return new Tensor(dtype, shape, MemorySegment.ofArray(new byte[(int) bytes]));
    }
    long words = Math.ceilDiv(bytes, Long.BYTES);
    if (words > MAX_ARRAY_LENGTH) {
      throw new CannotCheckException(dtype + " " + shape + " is too large to hold in memory");
    }
    return new Tensor(dtype, shape, MemorySegment.ofArray(new long[(int) words]).asSlice(0, bytes));
  }

  /** A new tensor of {@code values}, each rounded to {@code type}. */
  public static Tensor ofFloats(FloatType type, Shape shape, float... values) {
    Tensor tensor = zeros(type.dtype(), shape).requireCount(values.length);
    tensor.writeFloats(0, values, 0, values.length);
    return tensor;
  }

  /** A new tensor of the low bits of {@code values}. */
  public static Tensor ofIntegers(DType dtype, Shape shape, long... values) {
    Tensor tensor = zeros(dtype, shape).requireCount(values.length);
    for (int i = 0; i < values.length; i++) {
      tensor.setBits(i, values[i]);
    }
    return tensor;
  }

  public long count() {
    return shape.count();
  }

  /** This tensor's type, which must be one that kernels compute in. */
  public FloatType floatType() {
    return switch (dtype) {
      case F16 -> FloatType.F16;
      case BF16 -> FloatType.BF16;
      case F32 -> FloatType.F32;
      default -> throw new BadInputException("expected f16, bf16 or f32, but found " + this);
    };
  }

  /** An element's bit pattern, with zeros above it. */
  public long getBits(long index) {
    int bits = dtype.bits();
    return switch (bits) {
      case Long.SIZE -> data.get(JAVA_LONG_UNALIGNED, index * Long.BYTES);
      case Integer.SIZE -> data.get(JAVA_INT_UNALIGNED, index * Integer.BYTES) & 0xffffffffL;
      case Short.SIZE -> data.get(JAVA_SHORT_UNALIGNED, index * Short.BYTES) & 0xffffL;
      default ->
          (data.get(JAVA_BYTE, (index * bits) >> 3) >> (index * bits & 7)) & ((1 << bits) - 1);
    };
  }

  /** Stores the low bits of {@code value} as an element. */
  public void setBits(long index, long value) {
    int bits = dtype.bits();
    switch (bits) {
      case Long.SIZE -> data.set(JAVA_LONG_UNALIGNED, index * Long.BYTES, value);
      case Integer.SIZE -> data.set(JAVA_INT_UNALIGNED, index * Integer.BYTES, (int) value);
      case Short.SIZE -> data.set(JAVA_SHORT_UNALIGNED, index * Short.BYTES, (short) value);
      default -> {
        long offset = (index * bits) >> 3;
        int shift = (int) (index * bits & 7);
        int mask = ((1 << bits) - 1) << shift;
        int others = data.get(JAVA_BYTE, offset) & ~mask;
        data.set(JAVA_BYTE, offset, (byte) (others | ((int) value << shift & mask)));
      }
    }
  }

  /** An element of an integer tensor. */
  public long getLong(long index) {
    int unused = dtype.isSignedInteger() ? Long.SIZE - dtype.bits() : 0;
    return getBits(index) << unused >> unused;
  }

  /** An element of any type, as a number. */
  public double getDouble(long index) {
    return switch (dtype) {
      case F64 -> Double.longBitsToDouble(getBits(index));
      case F16, BF16, F32 -> getFloat(index);
      default -> (double) getLong(index);
    };
  }

  /** An element of an f16, bf16 or f32 tensor. */
  public float getFloat(long index) {
    return floatType().decode((int) getBits(index));
  }

  /** Stores a number in a float tensor, rounded once. */
  public void setDouble(long index, double value) {
    if (dtype == DType.F64) {
      setBits(index, Double.doubleToLongBits(value));
    } else {
      setBits(index, floatType().encode(floatType().round(value)));
    }
  }

  /** Widens {@code count} elements, starting at {@code index}, into an array. */
  public void readFloats(long index, float[] target, int offset, int count) {
    FloatType type = floatType();
    if (type == FloatType.F32) {
      MemorySegment.copy(data, JAVA_FLOAT_UNALIGNED, index * Float.BYTES, target, offset, count);
      return;
    }
    // A loop for each type, which the JIT can vectorize.
    long start = index * Short.BYTES;
    if (type == FloatType.F16) {
      for (int i = 0; i < count; i++) {
        target[offset + i] = Float.float16ToFloat(data.get(JAVA_SHORT_UNALIGNED, start + 2L * i));
      }
      return;
    }
    for (int i = 0; i < count; i++) {
      int bits = data.get(JAVA_SHORT_UNALIGNED, start + 2L * i);
      target[offset + i] = Float.intBitsToFloat(bits << Short.SIZE);
    }
  }

  /** Rounds {@code count} floats into the elements that start at {@code index}. */
  public void writeFloats(long index, float[] source, int offset, int count) {
    FloatType type = floatType();
    if (type == FloatType.F32) {
      for (int i = 0; i < count; i++) {
        data.set(JAVA_INT_UNALIGNED, (index + i) * Float.BYTES, type.encode(source[offset + i]));
      }
      return;
    }
    for (int i = 0; i < count; i++) {
      data.set(
          JAVA_SHORT_UNALIGNED, (index + i) * Short.BYTES, (short) type.encode(source[offset + i]));
    }
  }

  public float[] toFloats() {
    float[] values = new float[Math.toIntExact(count())];
    readFloats(0, values, 0, values.length);
    return values;
  }

  /** The same values rounded to {@code type}; this tensor itself if it has that type. */
  public Tensor convert(FloatType type) {
    if (dtype == type.dtype()) {
      return this;
    }
    Tensor converted = zeros(type.dtype(), shape);
    for (long i = 0; i < count(); i++) {
      converted.setDouble(i, getDouble(i));
    }
    return converted;
  }

  /** A view of the same elements in another shape. */
  public Tensor reshape(Shape other) {
    return new Tensor(dtype, other, requireCount(other.count()).data);
  }

  /** A view of {@code count} entries of the first axis, which must be whole bytes each. */
  public Tensor slice(long first, long count) {
    long[] sizes = shape.toArray();
    long entryBits = count() / sizes[0] * dtype.bits();
    if (entryBits % Byte.SIZE != 0) {
      throw new IllegalArgumentException("entries of " + this + " do not start on bytes");
    }
    long entry = entryBits / Byte.SIZE;
    sizes[0] = count;
    return new Tensor(dtype, Shape.of(sizes), data.asSlice(first * entry, count * entry));
  }

  /** A copy with the last two axes swapped: the prepack from [K, N] to [N, K]. */
  public Tensor transpose() {
    return Transposer.swapLastAxes(this);
  }

  /** A copy whose axis {@code i} is this tensor's axis {@code order[i]}. */
  public Tensor permute(int... order) {
    return Transposer.permute(this, order);
  }

  private Tensor requireCount(long expected) {
    if (count() != expected) {
      throw new BadInputException(this + " has " + count() + " elements, not " + expected);
    }
    return this;
  }

  @Override
  public String toString() {
    return dtype + " " + shape;
  }
}
