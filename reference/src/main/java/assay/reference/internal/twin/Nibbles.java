package assay.reference.internal.twin;

import static assay.reference.internal.twin.Codec.BATCH;
import static assay.reference.internal.twin.Float64Sums.QUARTER;

import assay.reference.format.NBitsFormat;
import assay.reference.format.Weights;
import assay.reference.internal.decode.Column;

/**
 * A column of the most common format with its codes still packed, since decoding them would take as
 * long as summing them. Batch b of codes has the factors of group {@code b >>> shift}.
 */
public final class Nibbles {
  public static final int BITS = 4;

  public final Column column;
  public final int[] words;
  public final int shift;

  /** Activations in whole batches, with what the sums need of them. */
  public static final class Row {
    public final int firstBatch;
    public final double[] values;
    public final double[] sizes;

    /** The sum of each batch's sizes, apart for each of {@link Float64Sums#QUARTER} lanes. */
    public final double[] laneSizes;

    public Row(double[] values, int from) {
      this.values = values;
      firstBatch = from / BATCH;
      sizes = new double[values.length];
      laneSizes = new double[values.length / BATCH * QUARTER];
      for (int k = 0; k < values.length; k++) {
        sizes[k] = Math.abs(values[k]);
        laneSizes[k / BATCH * QUARTER + k % QUARTER] += sizes[k];
      }
    }
  }

  public Nibbles(Column column) {
    this.column = column;
    words = new int[Codec.paddedWords(column.k, BITS)];
    shift = Integer.numberOfTrailingZeros(column.run / BATCH);
  }

  /** Whether the weights are 4-bit codes less a whole zero point, in groups of whole batches. */
  public static boolean suit(Weights weights) {
    return weights.format() instanceof NBitsFormat format
        && format.bits() == BITS
        && format.zeroPoints() != NBitsFormat.ZeroPoints.FLOAT
        && !format.indexed()
        && format.group() >= BATCH
        && Integer.bitCount(format.group()) == 1;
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
    return (words[k / 8] >>> (k % 8 * BITS)) & 0xf;
  }
}
