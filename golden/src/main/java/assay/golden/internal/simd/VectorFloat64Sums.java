package assay.golden.internal.simd;

import static assay.reference.simd.Species.DOUBLES;
import static assay.reference.simd.Species.FLOATS;
import static assay.reference.simd.Species.INTS;
import static jdk.incubator.vector.VectorOperators.F2D;
import static jdk.incubator.vector.VectorOperators.GT;
import static jdk.incubator.vector.VectorOperators.MAX;
import static jdk.incubator.vector.VectorOperators.MIN;
import static jdk.incubator.vector.VectorOperators.OR;

import assay.reference.simd.Species;
import java.util.Arrays;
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

  /** At most a quarter of the partials. */
  private static final VectorSpecies<Double> FEW =
      LANES > QUARTER ? DoubleVector.SPECIES_256 : DOUBLES;

  private static final VectorSpecies<Float> FEW_FLOATS =
      LANES > QUARTER ? FloatVector.SPECIES_128 : NARROW;

  private static final int BELOW_INFINITY = Float.floatToRawIntBits(Float.MAX_VALUE);

  private VectorFloat64Sums() {}

  public static Float64Sums instance() {
    return INSTANCE;
  }

  /** Zero times anything finite is zero, and times anything else NaN. */
  @Override
  public boolean allFinite(float[] values) {
    IntVector seen = IntVector.zero(INTS);
    for (int i = 0; i < values.length; i += Species.LANES) {
      seen = seen.or(FloatVector.fromArray(FLOATS, values, i).mul(0).reinterpretAsInts());
    }
    return seen.and(Integer.MAX_VALUE).eq(0).allTrue();
  }

  @Override
  public Extent extent(float[] values) {
    if (values.length < Species.LANES) {
      return Extent.ZEROS.with(values, 0);
    }
    IntVector belowLeast = IntVector.broadcast(INTS, BELOW_INFINITY);
    IntVector largest = IntVector.zero(INTS);
    IntVector bits = largest;
    int i = 0;
    for (; i + Species.LANES <= values.length; i += Species.LANES) {
      IntVector magnitude =
          FloatVector.fromArray(FLOATS, values, i).reinterpretAsInts().and(Integer.MAX_VALUE);
      belowLeast = belowLeast.min(magnitude.sub(1).and(Integer.MAX_VALUE));
      largest = largest.max(magnitude);
      bits = bits.or(magnitude);
    }
    float least = Float.intBitsToFloat(belowLeast.reduceLanes(MIN) + 1);
    float most = Float.intBitsToFloat(largest.reduceLanes(MAX));
    return new Extent(least, most, bits.reduceLanes(OR)).with(values, i);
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

  @Override
  public void sumFactored(double[] x, int from, LinearTerms terms, double[] partials) {
    Arrays.fill(partials, 0);
    for (int first = 0; first < QUARTER; first += FEW.length()) {
      sumFactored(x, from, terms, first, partials);
    }
  }

  /** Fills every {@link #QUARTER}th partial of a vector's worth from {@code first} on. */
  private static void sumFactored(
      double[] x, int from, LinearTerms terms, int first, double[] partials) {
    float[] elements = terms.elements;
    DoubleVector sizes = DoubleVector.zero(FEW);
    DoubleVector slacks = sizes;
    DoubleVector values0 = sizes;
    DoubleVector values1 = sizes;
    DoubleVector values2 = sizes;
    DoubleVector values3 = sizes;
    for (int i = first; i < x.length; i += PARTIALS) {
      int entry = (from + i) >>> terms.shift;
      DoubleVector scale = DoubleVector.broadcast(FEW, terms.scales[entry]);
      DoubleVector atZero = DoubleVector.broadcast(FEW, terms.weightsAtZero[entry]);
      var element =
          (DoubleVector)
              FloatVector.fromArray(FEW_FLOATS, elements, from + i).convertShape(F2D, FEW, 0);
      DoubleVector factor = DoubleVector.fromArray(FEW, x, i);
      values0 = factor.fma(element.fma(scale, atZero), values0);
      DoubleVector size = factor.mul(element).abs();
      element =
          (DoubleVector)
              FloatVector.fromArray(FEW_FLOATS, elements, from + i + QUARTER)
                  .convertShape(F2D, FEW, 0);
      factor = DoubleVector.fromArray(FEW, x, i + QUARTER);
      values1 = factor.fma(element.fma(scale, atZero), values1);
      size = size.add(factor.mul(element).abs());
      element =
          (DoubleVector)
              FloatVector.fromArray(FEW_FLOATS, elements, from + i + 2 * QUARTER)
                  .convertShape(F2D, FEW, 0);
      factor = DoubleVector.fromArray(FEW, x, i + 2 * QUARTER);
      values2 = factor.fma(element.fma(scale, atZero), values2);
      size = size.add(factor.mul(element).abs());
      element =
          (DoubleVector)
              FloatVector.fromArray(FEW_FLOATS, elements, from + i + 3 * QUARTER)
                  .convertShape(F2D, FEW, 0);
      factor = DoubleVector.fromArray(FEW, x, i + 3 * QUARTER);
      values3 = factor.fma(element.fma(scale, atZero), values3);
      size = size.add(factor.mul(element).abs());
      sizes = size.fma(scale.abs(), sizes);
      slacks = size.fma(DoubleVector.broadcast(FEW, terms.slackSlopes[entry]), slacks);
    }
    values0.intoArray(partials, VALUE + first);
    values1.intoArray(partials, VALUE + first + QUARTER);
    values2.intoArray(partials, VALUE + first + 2 * QUARTER);
    values3.intoArray(partials, VALUE + first + 3 * QUARTER);
    sizes.intoArray(partials, SIZE + first);
    slacks.intoArray(partials, SLACK + first);
  }

  @Override
  public void sumNibbles(NibbleRow x, Nibbles codes, double[] partials) {
    Arrays.fill(partials, 0);
    codes.makeRoomFor(x);
    NibbleSums.sumBatches(x, codes);
    for (int first = 0; first < Nibbles.PARTIALS; first += LANES) {
      NibbleSums.scale(x, codes, first, partials);
    }
  }

  @Override
  public void fillPlanes(Nibbles codes) {
    NibbleSums.fillPlanes(codes);
  }

  @Override
  public void markBatches(Nibbles codes, int bits) {
    NibbleSums.markBatches(codes, bits);
  }

  @Override
  public void findBits(LinearTerms terms, int bits, boolean[] found) {
    for (int entry = 0; entry < found.length; entry++) {
      FloatVector scale = FloatVector.broadcast(FLOATS, (float) terms.scales[entry]);
      int first = entry << terms.shift;
      FloatVector early = FloatVector.fromArray(FLOATS, terms.elements, first);
      FloatVector late =
          FloatVector.fromArray(FLOATS, terms.elements, first + PARTIALS - Species.LANES);
      IntVector seen = early.mul(scale).reinterpretAsInts().or(late.mul(scale).reinterpretAsInts());
      found[entry] = !seen.and(bits).eq(0).allTrue();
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
