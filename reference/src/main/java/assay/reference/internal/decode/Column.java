package assay.reference.internal.decode;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import assay.reference.FloatType;
import assay.reference.format.CheckpointWeights;
import assay.reference.format.DenseWeights;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsWeights;
import assay.reference.format.QdqWeights;
import assay.reference.format.Weights;
import assay.reference.internal.twin.Codec;
import java.lang.foreign.MemorySegment;

/**
 * The K weights of one output. Weight k is {@code (elements[k] − zeros[g]) · scales[g] +
 * offsets[g]} with {@code g = k / run}, taken exactly.
 *
 * <p>An instance is scratch for one thread, refilled by each read. Elements past K are padding.
 */
public abstract sealed class Column
    permits DenseColumn, NBitsColumn, MlxColumn, QdqColumn, FieldColumn {
  public final int k;

  /** How many neighbours along K share their factors: 1 if groups are scattered or run along N. */
  public final int run;

  public final int groups;
  public final Elements range;

  /** Whether the format adds offsets at all, which decides the sign of a zero weight. */
  public final boolean hasOffsets;

  public final float[] elements;
  public final float[] zeros;
  public final float[] scales;
  public final float[] offsets;

  Column(int k, int run, Elements range, boolean hasOffsets) {
    this.k = k;
    this.run = run;
    this.range = range;
    this.hasOffsets = hasOffsets;
    groups = Math.ceilDiv(k, run);
    elements = new float[Codec.padded(k)];
    zeros = new float[groups];
    scales = new float[groups];
    offsets = new float[groups];
  }

  public static Column of(Weights weights) {
    return of(weights, Codec.best());
  }

  public static Column of(Weights weights, Codec codec) {
    return switch (weights) {
      case DenseWeights dense -> new DenseColumn(dense);
      case NBitsWeights nbits -> new NBitsColumn(nbits, codec);
      case MlxWeights mlx -> new MlxColumn(mlx, codec);
      case QdqWeights qdq -> new QdqColumn(qdq);
      case CheckpointWeights stored -> new FieldColumn(stored, stored.scaleType());
      default -> new FieldColumn(weights, FloatType.F16);
    };
  }

  /** Whether a zero point may lie between two elements. */
  public boolean hasFractionalZeros() {
    return false;
  }

  /** Whether an element that is E4M3's last code is NaN. */
  public boolean hasNanCodes() {
    return false;
  }

  /**
   * Whether the elements are the integers that {@link #readStream} copies, less whole zero points.
   */
  public boolean streamsIntegers(int bits) {
    return false;
  }

  /** Fills the arrays with output {@code n} of one matrix of the stack. */
  public abstract void read(long matrix, int n);

  /**
   * Reads the factors, and in place of the elements copies their codes as they are stored, if that
   * is a bit stream of unsigned integers or of floats, {@code bits} wide.
   *
   * @return false, having read nothing, if they are stored in any other way
   */
  public boolean readStream(long matrix, int n, int bits, int[] words) {
    return false;
  }

  /** Copies {@code bits} bits, rounded up to bytes, to the start of {@code words}. */
  static void copyStream(MemorySegment source, long offset, long bits, int[] words) {
    int whole = (int) (bits / Integer.SIZE);
    MemorySegment.copy(source, JAVA_INT_UNALIGNED, offset, words, 0, whole);
    int rest = (int) (bits % Integer.SIZE);
    if (rest != 0) {
      int last = 0;
      for (int i = 0; i * Byte.SIZE < rest; i++) {
        int octet = source.get(JAVA_BYTE, offset + (long) whole * Integer.BYTES + i) & 0xff;
        last |= octet << (i * Byte.SIZE);
      }
      words[whole] = last & ((1 << rest) - 1);
    }
  }
}
