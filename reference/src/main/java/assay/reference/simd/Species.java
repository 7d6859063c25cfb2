package assay.reference.simd;

import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** The vectors of this CPU, up to 512 bits. */
public final class Species {
  public static final int LEAST_BITS = 128;

  private static final VectorShape SHAPE =
      VectorShape.forBitSize(
          Math.min(Integer.highestOneBit(VectorShape.preferredShape().vectorBitSize()), 512));

  public static final VectorSpecies<Float> FLOATS = VectorSpecies.of(float.class, SHAPE);
  public static final VectorSpecies<Integer> INTS = VectorSpecies.of(int.class, SHAPE);
  public static final VectorSpecies<Long> LONGS = VectorSpecies.of(long.class, SHAPE);
  public static final VectorSpecies<Double> DOUBLES = VectorSpecies.of(double.class, SHAPE);

  /**
   * A vector that a loop carries is cast to these before it is used. The JIT would otherwise guess
   * its class from all vector code in the process, and box it if that is mixed.
   */
  public static final Class<? extends FloatVector> FLOAT_VECTOR =
      FloatVector.zero(FLOATS).getClass();

  public static final Class<? extends DoubleVector> DOUBLE_VECTOR =
      DoubleVector.zero(DOUBLES).getClass();

  public static final Class<? extends ShortVector> SHORT_VECTOR =
      ShortVector.zero(VectorSpecies.of(short.class, SHAPE)).getClass();

  /** The floats or ints in a vector. */
  public static final int LANES = FLOATS.length();

  private Species() {}

  public static int bits() {
    return SHAPE.vectorBitSize();
  }
}
