package assay.simulator.internal.matrix;

import assay.simulator.internal.alu.FloatFormat;
import assay.simulator.internal.alu.Rounding;
import assay.simulator.internal.gpu.Architecture.TensorCores;
import assay.simulator.internal.simd.FloatTiles;
import assay.simulator.internal.simd.TileProduct;
import org.jspecify.annotations.Nullable;

/**
 * The float arithmetic of tensor cores.
 *
 * <p>Products are exact. They and the accumulator are aligned to the greatest exponent among them,
 * cut toward zero some bits below it, and added exactly. The sum is cut toward zero to f32, or
 * rounded to the nearest f16. A product's exponent is the sum of its factors' exponents. A result
 * of zero is always +0.
 *
 * @param step how many products join the accumulator at once; a multiple of four
 * @param keptBits the fraction bits of aligned terms, and no more than these of an f32 sum
 * @param floorBits terms are never aligned to an exponent further below the least normal one
 */
record TensorCore(
    Shape shape, int step, Element left, Element right, Element sum, int keptBits, int floorBits)
    implements Arithmetic {
  private static final int FP8_KEPT_BITS = 13;
  private static final int F32_FRACTION_BITS = 23;
  private static final int F64_FRACTION_BITS = 52;

  /** Stands for the exponent of zero, which takes no part in the alignment. */
  private static final int ZERO = -1000;

  /** Stands for the exponent of infinity and NaN. It outweighs {@link #ZERO}. */
  private static final int NON_FINITE = 4000;

  static TensorCore of(TensorCores cores, Shape shape, Element left, Element right, Element sum) {
    int step = Math.min(shape.k(), cores.terms() * Short.SIZE / left.bits());
    int kept = left.bits() == Byte.SIZE ? FP8_KEPT_BITS : cores.keptBits();
    return new TensorCore(shape, step, left, right, sum, kept, cores.floorBits());
  }

  TensorCore withStep(int terms) {
    return new TensorCore(shape, terms, left, right, sum, keptBits, floorBits);
  }

  @Override
  public void multiply(long[] a, long[] b, long[] sums) {
    Factors rows = new Factors(left, a);
    Factors columns = new Factors(right, b);
    FloatFormat format = sum.format();
    int floor = format.leastExponent() - floorBits;
    for (int k = 0; k < shape.k(); k += step) {
      for (int row = 0; row < shape.m(); row++) {
        int i = row * shape.k() + k;
        // Decode kernels pad A with rows of zeros.
        int terms = columns.allFinite && rows.areZero(i, step) ? 0 : step;
        for (int column = 0; column < shape.n(); column++) {
          int index = row * shape.n() + column;
          if (terms == 0 && sums[index] == 0) {
            continue;
          }
          double c = sum.floatValue(sums[index]);
          int j = column * shape.k() + k;
          int top = Math.max(exponent(c, format.leastExponent()), floor);
          long bits = round(dot(rows, i, columns, j, terms, c, top));
          sums[index] = bits == format.signBit() ? 0 : bits;
        }
      }
    }
  }

  @Override
  public @Nullable TileProduct twin() {
    return sum != Element.F32
        ? null
        : new FloatTiles(
            shape.m(),
            shape.n(),
            shape.k(),
            step,
            encoding(left),
            encoding(right),
            keptBits,
            sum.format().leastExponent() - floorBits);
  }

  private static FloatTiles.Encoding encoding(Element element) {
    FloatFormat format = element.format();
    return new FloatTiles.Encoding(
        element.bits(),
        Long.numberOfTrailingZeros(format.signBit()) + 1,
        format.fractionBits(),
        format.leastExponent(),
        (int) format.greatest());
  }

  private double dot(Factors a, int i, Factors b, int j, int terms, double c, int top) {
    int[] p = a.exponents;
    int[] q = b.exponents;
    for (int k = 0; k < terms; k += 4) {
      int first = Math.max(p[i + k] + q[j + k], p[i + k + 1] + q[j + k + 1]);
      int second = Math.max(p[i + k + 2] + q[j + k + 2], p[i + k + 3] + q[j + k + 3]);
      top = Math.max(top, Math.max(first, second));
    }
    double[] x = a.values;
    double[] y = b.values;
    if (top >= NON_FINITE + ZERO) {
      double total = c;
      for (int k = 0; k < terms; k++) {
        total += x[i + k] * y[j + k];
      }
      return total;
    }
    double scale = FloatFormat.powerOfTwo(keptBits - top);
    long units = (long) (c * scale);
    for (int k = 0; k < terms; k += 4) {
      units +=
          (long) (x[i + k] * y[j + k] * scale)
              + (long) (x[i + k + 1] * y[j + k + 1] * scale)
              + (long) (x[i + k + 2] * y[j + k + 2] * scale)
              + (long) (x[i + k + 3] * y[j + k + 3] * scale);
    }
    return (double) units * FloatFormat.powerOfTwo(top - keptBits);
  }

  private long round(double value) {
    if (sum == Element.F16) {
      return FloatFormat.F16.encode(value, Rounding.NEAREST_EVEN);
    }
    int exponent = Math.getExponent(value);
    if (exponent >= Float.MIN_EXPONENT && exponent <= Float.MAX_EXPONENT) {
      int dropped = F64_FRACTION_BITS - Math.min(keptBits, F32_FRACTION_BITS);
      double cut = Double.longBitsToDouble(Double.doubleToRawLongBits(value) & -1L << dropped);
      return Integer.toUnsignedLong(Float.floatToRawIntBits((float) cut));
    }
    Rounding mode = exponent > 0 ? Rounding.NEAREST_EVEN : Rounding.TOWARD_ZERO;
    return FloatFormat.F32.encode(value, mode);
  }

  private static int exponent(double value, int least) {
    int exponent = Math.getExponent(value);
    return exponent > Double.MAX_EXPONENT
        ? NON_FINITE
        : exponent < Double.MIN_EXPONENT ? ZERO : Math.max(exponent, least);
  }

  /** The elements of A or B, decoded once. */
  private static final class Factors {
    final double[] values;
    final int[] exponents;
    final boolean allFinite;

    Factors(Element element, long[] bits) {
      values = new double[bits.length];
      exponents = new int[bits.length];
      int least = element.format().leastExponent();
      int top = ZERO;
      for (int i = 0; i < bits.length; i++) {
        values[i] = element.floatValue(bits[i]);
        exponents[i] = exponent(values[i], least);
        top = Math.max(top, exponents[i]);
      }
      allFinite = top != NON_FINITE;
    }

    boolean areZero(int start, int count) {
      for (int i = start; i < start + count; i++) {
        if (exponents[i] != ZERO) {
          return false;
        }
      }
      return true;
    }
  }
}
