package assay.reference.format;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import assay.reference.FloatType;
import assay.reference.simd.Codec;
import assay.reference.simd.Factors;
import java.lang.foreign.MemorySegment;

/** The weights of one output. An instance is scratch for one thread, refilled by each read. */
public abstract sealed class Column extends Factors
    permits DenseColumn, NBitsColumn, MlxColumn, QdqColumn, FieldColumn {
  public final Elements range;

  Column(int k, int run, Elements range, boolean hasOffsets) {
    super(k, run, hasOffsets);
    this.range = range;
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
