package assay.golden.internal.simd;

import static assay.reference.simd.Codec.BATCH;

import assay.reference.FloatType;
import assay.reference.format.Column;
import assay.reference.simd.Codec;
import java.util.Arrays;

/**
 * A column of the most common format with its codes still packed, since decoding them would take as
 * long as summing them. Its factors are repeated for each batch of codes.
 */
public final class Nibbles {
  static final int BITS = 4;
  static final int PER_WORD = Integer.SIZE / BITS;
  static final int WORDS_PER_BATCH = BATCH / PER_WORD;
  static final int TOP = (1 << BITS) - 1;

  /** Batch b of a slice goes to partial {@code b % PARTIALS}, whatever the vector width. */
  static final int PARTIALS = Float64Sums.PARTIALS / 2;

  final int[] words;

  /** Word w of batch b is at {@code w · stride + b}. */
  final int[] planes;

  final int stride;
  final int batches;
  final float[] zeros;
  final float[] scales;

  /** 1 where a batch's group has slack, and otherwise 0. */
  final float[] rounded;

  /** Scratch, for the sums of each batch of a row. */
  int[] batchValues = {};

  int[] batchSizes = {};

  private final Column column;
  private final int shift;

  public Nibbles(Column column) {
    this.column = column;
    batches = Math.ceilDiv(column.k, BATCH);
    shift = Integer.numberOfTrailingZeros(column.run / BATCH);
    // There is room for a slice that starts at the last batch.
    stride = batches + NibbleRow.BATCHES;
    zeros = new float[stride];
    scales = new float[stride];
    rounded = new float[stride];
    planes = new int[stride * WORDS_PER_BATCH];
    words = new int[planes.length];
  }

  /** Whether the weights are 4-bit codes less a whole zero point, in groups of whole batches. */
  public static boolean suit(Column column) {
    return column.streamsIntegers(BITS) && column.run >= BATCH && Integer.bitCount(column.run) == 1;
  }

  /** Reads the column's factors, and leaves its elements as they were. */
  public void read(Float64Sums loops, long matrix, int n) {
    column.readStream(matrix, n, BITS, words);
    loops.fillPlanes(this);
    if (shift == 0) {
      System.arraycopy(column.zeros, 0, zeros, 0, batches);
      System.arraycopy(column.scales, 0, scales, 0, batches);
      return;
    }
    for (int batch = 0; batch < batches; batch++) {
      zeros[batch] = column.zeros[batch >>> shift];
      scales[batch] = column.scales[batch >>> shift];
    }
  }

  /** Looks at every product of one batch. */
  void mark(int batch, int bits) {
    float atZero = zeros[batch] * scales[batch];
    int seen = Float.floatToRawIntBits(atZero);
    for (int k = batch * BATCH; k < (batch + 1) * BATCH && (seen & bits) == 0; k++) {
      float product = (float) code(k) * scales[batch];
      seen |= Float.floatToRawIntBits(product) | Float.floatToRawIntBits(product - atZero);
    }
    rounded[batch] = (seen & bits) == 0 ? 0 : 1;
  }

  void makeRoomFor(NibbleRow x) {
    if (batchValues.length < x.units.length) {
      batchValues = new int[x.units.length];
      batchSizes = new int[x.units.length];
    }
  }

  /** Fills in the column's elements. */
  public void decode() {
    Codec.best().unpackIntegers(words, BITS, column.elements);
  }

  public int code(int k) {
    return (words[k / PER_WORD] >>> (k % PER_WORD * BITS)) & TOP;
  }

  /** Whether {@link #findRounded} can go by the length of a product alone. */
  public static boolean areInRange(Extent scales, FloatType type) {
    return scales.isNormalIn(type) && TOP * (double) scales.largest() <= type.maxFinite();
  }

  /**
   * Marks the groups in which some {@code q·s}, {@code z·s} or {@code (q − z)·s} has more bits than
   * a 16-bit type. The scales must be {@link #areInRange}, and so each product is exact in fp32.
   */
  public void findRounded(Float64Sums loops, FloatType type) {
    loops.markBatches(this, Extent.bitsBeyond(type));
    for (int first = 0; shift > 0 && first < batches; first += 1 << shift) {
      int end = Math.min(first + (1 << shift), batches);
      float marks = 0;
      for (int batch = first; batch < end; batch++) {
        marks += rounded[batch];
      }
      Arrays.fill(rounded, first, end, marks == 0 ? 0 : 1);
    }
  }

  /**
   * Computes the three sums, where a marked weight's slack is {@code relative · size + absolute}.
   */
  public void sum(
      Float64Sums loops, NibbleRow x, double relative, double absolute, double[] partials) {
    loops.sumNibbles(x, this, partials);
    for (int i = Float64Sums.SLACK; i < Float64Sums.SLACK + PARTIALS; i++) {
      partials[i] *= relative;
      partials[PARTIALS + i] *= absolute;
    }
  }
}
