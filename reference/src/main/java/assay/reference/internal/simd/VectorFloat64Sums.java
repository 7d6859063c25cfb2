package assay.reference.internal.simd;

import static assay.reference.internal.simd.Species.DOUBLES;

import assay.reference.internal.decode.Column;
import assay.reference.internal.twin.Float64Sums;
import assay.reference.internal.twin.ScalarFloat64Sums;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** The twin of {@link ScalarFloat64Sums}. */
public final class VectorFloat64Sums implements Float64Sums {
  private static final Float64Sums INSTANCE = new VectorFloat64Sums();
  private static final int LANES = DOUBLES.length();
  private static final VectorSpecies<Float> NARROW =
      VectorSpecies.of(float.class, VectorShape.forBitSize(LANES * Float.SIZE));

  private VectorFloat64Sums() {}

  public static Float64Sums instance() {
    return INSTANCE;
  }

  @Override
  public boolean expand(Column column, double floor, double[] weights, double[] sizes) {
    boolean finite = true;
    for (int g = 0; g < column.groups; g++) {
      int from = g * column.run;
      int end = Math.min(from + column.run, column.k);
      int whole = from + DOUBLES.loopBound(end - from);
      if (whole > from) {
        finite &= expandGroup(column, g, from, whole, floor, weights, sizes);
      }
      for (int k = whole; k < end; k++) {
        finite &= Double.isFinite(ScalarFloat64Sums.expand(column, k, floor, weights, sizes));
      }
    }
    return finite;
  }

  private static boolean expandGroup(
      Column column, int g, int from, int to, double floor, double[] weights, double[] sizes) {
    DoubleVector zero = DoubleVector.broadcast(DOUBLES, column.zeros[g]);
    DoubleVector scale = DoubleVector.broadcast(DOUBLES, column.scales[g]);
    DoubleVector offset = DoubleVector.broadcast(DOUBLES, column.offsets[g]);
    DoubleVector all = DoubleVector.zero(DOUBLES);
    float[] elements = column.elements;
    for (int k = from; k < to; k += LANES) {
      var element =
          (DoubleVector)
              FloatVector.fromArray(NARROW, elements, k)
                  .convertShape(VectorOperators.F2D, DOUBLES, 0);
      DoubleVector size = element.abs().add(zero.abs()).fma(scale.abs(), offset.abs());
      element.sub(zero).fma(scale, offset).intoArray(weights, k);
      size.blend(floor, size.lt(floor).and(size.compare(VectorOperators.GT, 0.0)))
          .intoArray(sizes, k);
      all = all.add(size);
    }
    return all.lt(Double.POSITIVE_INFINITY).allTrue();
  }

  @Override
  public void dot(double[] x, int from, double[] weights, double[] sizes, double[] partials) {
    for (int first = 0; first < PARTIALS; first += 2 * LANES) {
      DoubleVector value0 = DoubleVector.zero(DOUBLES);
      DoubleVector value1 = value0;
      DoubleVector size0 = value0;
      DoubleVector size1 = value0;
      for (int k = first; k < x.length; k += PARTIALS) {
        DoubleVector x0 = DoubleVector.fromArray(DOUBLES, x, k);
        DoubleVector x1 = DoubleVector.fromArray(DOUBLES, x, k + LANES);
        value0 = x0.fma(DoubleVector.fromArray(DOUBLES, weights, from + k), value0);
        value1 = x1.fma(DoubleVector.fromArray(DOUBLES, weights, from + k + LANES), value1);
        size0 = x0.abs().fma(DoubleVector.fromArray(DOUBLES, sizes, from + k), size0);
        size1 = x1.abs().fma(DoubleVector.fromArray(DOUBLES, sizes, from + k + LANES), size1);
      }
      value0.intoArray(partials, first);
      value1.intoArray(partials, first + LANES);
      size0.intoArray(partials, PARTIALS + first);
      size1.intoArray(partials, PARTIALS + first + LANES);
    }
  }
}
