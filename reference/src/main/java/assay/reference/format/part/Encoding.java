package assay.reference.format.part;

import assay.reference.FloatType;
import java.util.function.IntToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The numbers that a field's codes stand for. */
public sealed interface Encoding {
  /** The bits of one code; none if the field is a constant. */
  int bits();

  /** How many neighbours' numbers one code gives. */
  default int width() {
    return 1;
  }

  /** Number {@code lane} of those that a code gives. */
  float value(int code, int lane);

  /** Plain floats. */
  record Floats(FloatType type) implements Encoding {
    @Override
    public int bits() {
      return type.dtype().bits();
    }

    @Override
    public float value(int code, int lane) {
      return type.decode(code);
    }
  }

  /** Whole numbers. {@code added} is added to each, as GPTQ's one is to its zero points. */
  record Integers(int bits, boolean signed, int added) implements Encoding {
    public static Integers unsigned(int bits) {
      return new Integers(bits, false, 0);
    }

    public static Integers signed(int bits) {
      return new Integers(bits, true, 0);
    }

    /** Stored in no bits. */
    public static Integers constant(int value) {
      return new Integers(0, false, value);
    }

    @Override
    public float value(int code, int lane) {
      return (float) ((signed ? code << -bits >> -bits : code) + added);
    }
  }

  /** The 8-bit float with four bits of exponent. */
  record E4m3(LastCode last) implements Encoding {
    /** What 0x7F and 0xFF are. */
    public enum LastCode {
      NAN,
      /** ±480 to MLX, and NaN to a GPU's conversions. */
      DISPUTED,
      /** As ggml has it: 0x7F is zero, and no code has a sign. */
      ZERO
    }

    /** With the last code read as 480. */
    public static float finiteValue(int code) {
      int exponent = code >> 3 & 0xf;
      int significand = (code & 7) + (exponent == 0 ? 0 : 8);
      float magnitude = Math.scalb((float) significand, Math.max(exponent, 1) - 10);
      return (code & 0x80) == 0 ? magnitude : -magnitude;
    }

    /** The nearest code, ties to even. Anything past 448, NaN too, becomes 448 with its sign. */
    public static int nearest(float value) {
      int sign = Float.floatToRawIntBits(value) < 0 ? 0x80 : 0;
      float magnitude = Math.abs(value);
      if (Float.isNaN(value) || magnitude >= finiteValue(0x7e)) {
        return sign | 0x7e;
      }
      int exponent = Math.max(Math.getExponent(magnitude), -6);
      int significand = (int) Math.rint(Math.scalb(magnitude, 3 - exponent));
      return sign | (((exponent + 6) << 3) + significand);
    }

    public static boolean isLast(int code) {
      return (code & 0x7f) == 0x7f;
    }

    @Override
    public int bits() {
      return Byte.SIZE;
    }

    @Override
    public float value(int code, int lane) {
      float value = finiteValue(code);
      return switch (last) {
        case NAN -> isLast(code) ? Float.NaN : value;
        case DISPUTED -> value;
        case ZERO -> code == 0x7f ? 0 : Math.abs(value);
      };
    }
  }

  /** The powers of two {@code 2^(code − bias)}. */
  record E8m0(int bias) implements Encoding {
    @Override
    public int bits() {
      return Byte.SIZE;
    }

    @Override
    public float value(int code, int lane) {
      return Math.scalb(1f, code - bias);
    }
  }

  /** A table with a vector of {@code width} numbers for each code. */
  final class Codebook implements Encoding {
    private final int width;
    private final float[] values;

    private Codebook(int width, float[] values) {
      this.width = width;
      this.values = values;
    }

    public static Codebook of(float... values) {
      return new Codebook(1, values.clone());
    }

    public static Codebook of(int size, IntToDoubleFunction value) {
      return ofVectors(size, 1, value);
    }

    /** {@code value} gets {@code code · width + lane}. */
    public static Codebook ofVectors(int size, int width, IntToDoubleFunction value) {
      float[] values = new float[size * width];
      for (int i = 0; i < values.length; i++) {
        values[i] = (float) value.applyAsDouble(i);
      }
      return new Codebook(width, values);
    }

    /** How many codes there are, which need not be all that the bits can hold. */
    public int size() {
      return values.length / width;
    }

    @Override
    public int bits() {
      return Integer.SIZE - Integer.numberOfLeadingZeros(size() - 1);
    }

    @Override
    public int width() {
      return width;
    }

    @Override
    public float value(int code, int lane) {
      return values[code * width + lane];
    }
  }

  /** How many codes there are. Floats have too many to list. */
  private int codes() {
    return this instanceof Codebook book ? book.size() : 1 << bits();
  }

  /** Every number of every code, unless this is {@link Floats}. */
  default DoubleStream values() {
    return IntStream.range(0, codes() * width()).mapToDouble(i -> value(i / width(), i % width()));
  }

  /** The largest finite magnitude. */
  default double largest() {
    return this instanceof Floats(FloatType type)
        ? type.maxFinite()
        : values().map(Math::abs).filter(Double::isFinite).max().orElseThrow();
  }

  /**
   * The same code, or the one below if kernels disagree on it: E4M3's NaN, which some read as ±480,
   * and all ones where one is added, which some wrap to zero.
   */
  default int undisputed(int code) {
    boolean disputed =
        switch (this) {
          case E4m3(E4m3.LastCode last) -> last == E4m3.LastCode.NAN && E4m3.isLast(code);
          case Integers(int bits, _, int added) -> bits > 0 && added > 0 && code == (1 << bits) - 1;
          default -> false;
        };
    return disputed ? code - 1 : code;
  }

  /**
   * The code of a finite number near {@code value}, for any encoding of floats. Only MLX's E4M3
   * scales get a sign, which other libraries' kernels ignore.
   */
  default int encode(double value) {
    return switch (this) {
      case Floats(FloatType type) ->
          type.encode((float) Math.clamp(value, -type.maxFinite(), type.maxFinite()));
      case E4m3(E4m3.LastCode last) ->
          E4m3.nearest((float) (last == E4m3.LastCode.DISPUTED ? value : Math.abs(value)));
      case E8m0 _ -> Math.clamp(Math.getExponent(value) + 127L, 0, 0xfe);
      case Integers _, Codebook _ -> throw new UnsupportedOperationException("not floats");
    };
  }
}
