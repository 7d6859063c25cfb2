package assay.golden.internal.simd;

import static assay.reference.simd.Codec.BATCH;

import assay.reference.format.Column;
import assay.reference.simd.Codec;

/**
 * A column of the most common format with its codes still packed, since decoding them would take as
 * long as summing them. Batch b of codes has the factors of group {@code b >>> shift}.
 */
public final class Nibbles {
  public static final int BITS = 4;
  public static final int PER_WORD = Integer.SIZE / BITS;

  public final Column column;
  public final int[] words;
  public final int shift;

  /** Activations in whole batches, with what the sums need of them. */
  public static final class Row {
    public final int firstBatch;
    public final double[] values;

    /** Twice the sum of each batch's magnitudes, apart for each place in a word. */
    public final double[] doubledSizes;

    public Row(double[] values, int from) {
      this.values = values;
      firstBatch = from / BATCH;
      doubledSizes = new double[values.length / BATCH * PER_WORD];
      for (int k = 0; k < values.length; k++) {
        doubledSizes[k / BATCH * PER_WORD + k % PER_WORD] += 2 * Math.abs(values[k]);
      }
    }
  }

  public Nibbles(Column column) {
    this.column = column;
    words = new int[Codec.paddedWords(column.k, BITS)];
    shift = Integer.numberOfTrailingZeros(column.run / BATCH);
  }

  /** Whether the weights are 4-bit codes less a whole zero point, in groups of whole batches. */
  public static boolean suit(Column column) {
    return column.streamsIntegers(BITS) && column.run >= BATCH && Integer.bitCount(column.run) == 1;
  }

  /** Reads the column's factors, and leaves its elements as they were. */
  public void read(long matrix, int n) {
    column.readStream(matrix, n, BITS, words);
  }

  /** Fills in the column's elements. */
  public void decode() {
    Codec.best().unpackIntegers(words, BITS, column.elements);
  }

  int code(int k) {
    return (words[k / PER_WORD] >>> (k % PER_WORD * BITS)) & 0xf;
  }
}
