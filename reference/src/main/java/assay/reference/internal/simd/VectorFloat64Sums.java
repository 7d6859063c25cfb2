package assay.reference.internal.simd;

import static assay.reference.internal.simd.Species.DOUBLES;
import static assay.reference.internal.simd.Species.FLOATS;
import static jdk.incubator.vector.VectorOperators.F2D;
import static jdk.incubator.vector.VectorOperators.GT;

import assay.reference.internal.twin.Float64Sums;
import assay.reference.internal.twin.LinearTerms;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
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

  /** Zero times anything finite is zero, and times anything else NaN. */
  @Override
  public boolean allFinite(float[] values) {
    IntVector seen = IntVector.zero(Species.INTS);
    for (int i = 0; i < values.length; i += Species.LANES) {
      seen = seen.or(FloatVector.fromArray(FLOATS, values, i).mul(0).reinterpretAsInts());
    }
    return seen.and(Integer.MAX_VALUE).eq(0).allTrue();
  }

  @Override
  public void sum(double[] x, int from, LinearTerms terms, double[] partials) {
    for (int first = 0; first < PARTIALS; first += 2 * LANES) {
      if (terms.shift == 0) {
        sumScattered(x, from, terms, first, partials);
        sumScattered(x, from, terms, first + LANES, partials);
      } else {
        sumGrouped(x, from, terms, first, partials);
      }
    }
  }

  /** Fills two vectors' worth of each sum's partials. */
  private static void sumGrouped(
      double[] x, int from, LinearTerms terms, int first, double[] partials) {
    DoubleVector floor = DoubleVector.broadcast(DOUBLES, terms.floor);
    DoubleVector zero = DoubleVector.zero(DOUBLES);
    DoubleVector value0 = zero;
    DoubleVector value1 = zero;
    DoubleVector size0 = zero;
    DoubleVector size1 = zero;
    DoubleVector slack0 = zero;
    DoubleVector slack1 = zero;
    for (int i = first; i < x.length; i += PARTIALS) {
      int g = (from + i) >>> terms.shift;
      DoubleVector scale = DoubleVector.broadcast(DOUBLES, terms.scales[g]);
      DoubleVector sizeSlope = scale.abs();
      DoubleVector weightAtZero = DoubleVector.broadcast(DOUBLES, terms.weightsAtZero[g]);
      DoubleVector sizeAtZero = DoubleVector.broadcast(DOUBLES, terms.sizesAtZero[g]);
      DoubleVector slackSlope = DoubleVector.broadcast(DOUBLES, terms.slackSlopes[g]);
      DoubleVector slackAtZero = DoubleVector.broadcast(DOUBLES, terms.slacksAtZero[g]);

      var element =
          (DoubleVector)
              FloatVector.fromArray(NARROW, terms.elements, from + i).convertShape(F2D, DOUBLES, 0);
      DoubleVector factor = DoubleVector.fromArray(DOUBLES, x, i);
      value0 = factor.fma(element.fma(scale, weightAtZero), value0);
      element = element.abs();
      factor = factor.abs();
      DoubleVector part = element.fma(sizeSlope, sizeAtZero);
      size0 = factor.fma(part.blend(floor, part.lt(floor).and(part.compare(GT, zero))), size0);
      slack0 = factor.fma(element.fma(slackSlope, slackAtZero), slack0);

      element =
          (DoubleVector)
              FloatVector.fromArray(NARROW, terms.elements, from + i + LANES)
                  .convertShape(F2D, DOUBLES, 0);
      factor = DoubleVector.fromArray(DOUBLES, x, i + LANES);
      value1 = factor.fma(element.fma(scale, weightAtZero), value1);
      element = element.abs();
      factor = factor.abs();
      part = element.fma(sizeSlope, sizeAtZero);
      size1 = factor.fma(part.blend(floor, part.lt(floor).and(part.compare(GT, zero))), size1);
      slack1 = factor.fma(element.fma(slackSlope, slackAtZero), slack1);
    }
    value0.intoArray(partials, VALUE + first);
    value1.intoArray(partials, VALUE + first + LANES);
    size0.intoArray(partials, SIZE + first);
    size1.intoArray(partials, SIZE + first + LANES);
    slack0.intoArray(partials, SLACK + first);
    slack1.intoArray(partials, SLACK + first + LANES);
  }

  /** Fills one vector's worth, where each weight has its own coefficients. */
  private static void sumScattered(
      double[] x, int from, LinearTerms terms, int first, double[] partials) {
    DoubleVector floor = DoubleVector.broadcast(DOUBLES, terms.floor);
    DoubleVector zero = DoubleVector.zero(DOUBLES);
    DoubleVector value = zero;
    DoubleVector size = zero;
    DoubleVector slack = zero;
    for (int i = first; i < x.length; i += PARTIALS) {
      int k = from + i;
      var element =
          (DoubleVector)
              FloatVector.fromArray(NARROW, terms.elements, k).convertShape(F2D, DOUBLES, 0);
      DoubleVector factor = DoubleVector.fromArray(DOUBLES, x, i);
      DoubleVector scale = DoubleVector.fromArray(DOUBLES, terms.scales, k);
      value =
          factor.fma(
              element.fma(scale, DoubleVector.fromArray(DOUBLES, terms.weightsAtZero, k)), value);
      element = element.abs();
      factor = factor.abs();
      DoubleVector part =
          element.fma(scale.abs(), DoubleVector.fromArray(DOUBLES, terms.sizesAtZero, k));
      size = factor.fma(part.blend(floor, part.lt(floor).and(part.compare(GT, zero))), size);
      part =
          element.fma(
              DoubleVector.fromArray(DOUBLES, terms.slackSlopes, k),
              DoubleVector.fromArray(DOUBLES, terms.slacksAtZero, k));
      slack = factor.fma(part, slack);
    }
    value.intoArray(partials, VALUE + first);
    size.intoArray(partials, SIZE + first);
    slack.intoArray(partials, SLACK + first);
  }
}
