package assay.simulator.internal.simd;

import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.LEADING_ZEROS_COUNT;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.XOR;

import assay.reference.simd.Species;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;

/**
 * The arithmetic of tensor cores with f32 sums, done in integers. It declines a product in which a
 * number is not finite or a sum is not normal.
 *
 * @param step how many products join the accumulator at once
 * @param keptBits the fraction bits of aligned terms, at most 25
 * @param floor the least exponent that terms are aligned to
 */
public record FloatTiles(
    int m, int n, int k, int step, Encoding left, Encoding right, int keptBits, int floor)
    implements TileProduct {
  private static final int ZERO = -1000;
  private static final int NON_FINITE = 4000;
  private static final int FRACTION_BITS = 23;
  private static final int FRACTION = (1 << FRACTION_BITS) - 1;
  private static final int BIAS = 127;
  private static final int MOST_KEPT_BITS = 25;

  /** A vector that a loop carries is cast to this, or the JIT compiler might box it. */
  private static final Class<? extends IntVector> INT_VECTOR =
      IntVector.zero(Species.INTS).getClass();

  /**
   * A float format in the top of a field of {@code bits} bits.
   *
   * @param greatest the bits of its greatest finite value
   */
  public record Encoding(
      int bits, int usedBits, int fractionBits, int leastExponent, int greatest) {}

  @Override
  public boolean multiply(Tiles tiles) {
    // The digits of A are scaled so that a product has the kept bits.
    decode(
        tiles.a,
        m,
        left,
        keptBits - left.fractionBits - right.fractionBits,
        tiles.leftDigits,
        tiles.leftExponents);
    decode(tiles.b, n, right, 0, tiles.rightDigits, tiles.rightExponents);
    // Decode kernels pad one side with zeros. The first line of each still meets any NaN of the
    // other.
    int rows = linesInUse(tiles.a, m, left);
    int columns = linesInUse(tiles.b, n, right);
    for (int first = 0; first < k; first += step) {
      align(tiles, first, rows, columns);
      addTerms(tiles, first, rows, columns);
      if (!addSums(tiles)) {
        return false;
      }
    }
    return true;
  }

  /** The lines up to the last that is not all zeros, and at least one. */
  private int linesInUse(int[] words, int lines, Encoding format) {
    int end = k * format.bits / Integer.SIZE * lines;
    for (int line = lines - 1; line > 0; line--) {
      for (int at = line; at < end; at += lines) {
        if (words[at] != 0) {
          return line + 1;
        }
      }
    }
    return 1;
  }

  /** A last vector may pass the end of a line, and the next line then overwrites that. */
  private void decode(
      int[] words, int rows, Encoding format, int scale, int[] digits, int[] exponents) {
    int each = Integer.SIZE / format.bits;
    int fraction = format.fractionBits;
    for (int line = 0; line < k; line++) {
      int up = Integer.SIZE - format.bits - (line & (each - 1)) * format.bits;
      int from = line * format.bits / Integer.SIZE * rows;
      for (int row = 0; row < rows; row += Species.LANES) {
        IntVector word = load(words, from + row).lanewise(LSHL, up);
        IntVector sign = word.lanewise(ASHR, Integer.SIZE - 1);
        IntVector size = word.and(Integer.MAX_VALUE).lanewise(LSHR, Integer.SIZE - format.usedBits);
        IntVector binade = size.lanewise(LSHR, fraction).max(1).sub(1);
        size.sub(binade.lanewise(LSHL, fraction))
            .lanewise(LSHL, scale)
            .lanewise(XOR, sign)
            .sub(sign)
            .intoArray(digits, line * rows + row);
        binade
            .add(format.leastExponent)
            .blend(ZERO, size.eq(0))
            .blend(NON_FINITE, size.compare(GT, format.greatest))
            .intoArray(exponents, line * rows + row);
      }
    }
  }

  /** Finds the greatest exponent among each sum's terms. */
  private void align(Tiles tiles, int first, int rows, int columns) {
    int[] p = tiles.leftExponents;
    int[] q = tiles.rightExponents;
    for (int column = 0; column < n; column++) {
      for (int row = 0; row < m; row += Species.LANES) {
        IntVector size = load(tiles.sums, column * m + row).and(Integer.MAX_VALUE);
        IntVector top =
            size.lanewise(LSHR, FRACTION_BITS).max(1).sub(BIAS).blend(floor, size.eq(0));
        int terms = row < rows && column < columns ? step : 0;
        for (int i = first * m + row, j = first * n + column, left = terms;
            left > 0;
            left--, i += m, j += n) {
          top = load(p, i).add(q[j]).max(INT_VECTOR.cast(top));
        }
        INT_VECTOR.cast(top).intoArray(tiles.tops, column * m + row);
      }
    }
  }

  /** Adds up the products, each cut toward zero. At most 16 of 27 bits cannot overflow. */
  private void addTerms(Tiles tiles, int first, int rows, int columns) {
    int[] p = tiles.leftExponents;
    int[] q = tiles.rightExponents;
    int[] x = tiles.leftDigits;
    int[] y = tiles.rightDigits;
    for (int column = 0; column < n; column++) {
      for (int row = 0; row < m; row += Species.LANES) {
        IntVector top = load(tiles.tops, column * m + row);
        IntVector total = IntVector.zero(Species.INTS);
        int terms = row < rows && column < columns ? step : 0;
        for (int i = first * m + row, j = first * n + column, left = terms;
            left > 0;
            left--, i += m, j += n) {
          IntVector down = top.sub(load(p, i)).sub(q[j]).min(Integer.SIZE - 1);
          IntVector product = load(x, i).mul(y[j]);
          IntVector sign = product.lanewise(ASHR, Integer.SIZE - 1);
          total = product.add(sign).lanewise(ASHR, down).sub(sign).add(INT_VECTOR.cast(total));
        }
        INT_VECTOR.cast(total).intoArray(tiles.totals, column * m + row);
      }
    }
  }

  /** Adds each accumulator to its total, and cuts that to a float. */
  private boolean addSums(Tiles tiles) {
    int kept = FRACTION & -1 << Math.max(0, FRACTION_BITS - keptBits);
    for (int at = 0; at < m * n; at += Species.LANES) {
      IntVector c = load(tiles.sums, at);
      IntVector top = load(tiles.tops, at);
      IntVector total = load(tiles.totals, at);
      IntVector size = c.and(Integer.MAX_VALUE);
      IntVector binade = size.lanewise(LSHR, FRACTION_BITS).max(1).sub(1);
      IntVector down =
          top.sub(binade).add(BIAS - 1 + MOST_KEPT_BITS - keptBits).min(Integer.SIZE - 1);
      IntVector ofC = c.lanewise(ASHR, Integer.SIZE - 1);
      IntVector addend =
          size.sub(binade.lanewise(LSHL, FRACTION_BITS))
              .lanewise(LSHL, MOST_KEPT_BITS - FRACTION_BITS)
              .lanewise(LSHR, down)
              .lanewise(XOR, ofC)
              .sub(ofC);
      IntVector sum = total.add(addend);
      // The sum has 33 bits. Where its terms differ in sign it has its own, and else theirs.
      IntVector sign =
          total.and(addend).or(total.or(addend).and(sum)).lanewise(ASHR, Integer.SIZE - 1);
      IntVector magnitude = sum.lanewise(XOR, sign).sub(sign);
      IntVector zeros = magnitude.lanewise(LEADING_ZEROS_COUNT);
      IntVector field = top.sub(zeros).add(BIAS + Integer.SIZE - 1 - keptBits);
      VectorMask<Integer> isZero = magnitude.eq(0);
      IntVector safe = field.blend(1, isZero);
      // Each part is negative for one kind of trouble.
      if (safe.sub(1)
          .or(safe.add(1).neg().add(2 * BIAS + 1))
          .or(top.neg().add(NON_FINITE + ZERO - 1))
          .or(size.add(1 << FRACTION_BITS))
          .lt(0)
          .anyTrue()) {
        return false;
      }
      magnitude
          .lanewise(LSHL, zeros)
          .lanewise(LSHR, Integer.SIZE - 1 - FRACTION_BITS)
          .and(kept)
          .or(field.lanewise(LSHL, FRACTION_BITS))
          .or(sign.and(Integer.MIN_VALUE))
          .blend(0, isZero)
          .intoArray(tiles.sums, at);
    }
    return true;
  }

  private static IntVector load(int[] array, int at) {
    return IntVector.fromArray(Species.INTS, array, at);
  }
}
