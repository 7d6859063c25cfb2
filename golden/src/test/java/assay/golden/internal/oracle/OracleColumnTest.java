package assay.golden.internal.oracle;

import static assay.reference.Contract.WeightPrecision.EXACT;
import static assay.reference.Contract.WeightPrecision.ROUNDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import assay.golden.Samples;
import assay.golden.internal.simd.Float64Sums;
import assay.golden.internal.simd.LinearTerms;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Column;
import assay.reference.format.Format;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import assay.reference.format.Weights;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

/** The oracle's short cuts, each against the term-by-term definition that it stands for. */
class OracleColumnTest {
  @Provide
  Arbitrary<Format> formats() {
    return Arbitraries.of(Format.all().stream().filter(Format::isQuantized).toList());
  }

  @Property(tries = 1000, seed = "1")
  void factoredSumsAreTheSumsOfTheTerms(
      @ForAll("formats") Format format, @ForAll FloatType type, @ForAll long seed) {
    var random = new SplittableRandom(seed);
    OracleColumn column = column(format, type, random, random.nextBoolean());
    int k = column.stored.k;
    Tensor x = new Samples(seed).gaussian(type, Shape.of(1, k), 1);
    IntStream.range(0, random.nextInt(k)).forEach(i -> x.setDouble(i, 0));

    assertSums(column, x);
  }

  /**
   * Packed codes have loops of their own, which cut x into slices if its magnitudes lie far apart.
   */
  @Property(tries = 600, seed = "3")
  void packedSumsAreTheSumsOfTheTerms(
      @ForAll @IntRange(min = 5, max = 8) int groupBits,
      @ForAll FloatType type,
      @ForAll long seed) {
    var random = new SplittableRandom(seed);
    var format = new NBitsFormat(4, 1 << groupBits, NBitsFormat.ZeroPoints.PACKED);
    OracleColumn column = column(format, type, random, true);
    Tensor x = new Samples(seed).gaussian(type, Shape.of(1, column.stored.k), 1);
    int spread = random.nextInt(1, 40);
    for (int i = random.nextInt(column.stored.k); i >= 0; i--) {
      x.setDouble(i, Math.scalb(x.getDouble(i), -random.nextInt(spread)));
    }
    assertSums(column, x);
  }

  private static void assertSums(OracleColumn column, Tensor x) {
    int k = column.stored.k;
    column.sum(column.activations(x, 0));

    double lastSize = column.size(k - 1);
    LinearTerms terms = column.terms();
    assertThat(lastSize).isEqualTo(terms.size(k - 1));
    double size = sum(k, i -> Math.abs(x.getDouble(i)) * terms.size(i));
    double slack = sum(k, i -> Math.abs(x.getDouble(i)) * terms.slack(i));
    assertThat(column.total(Float64Sums.SIZE)).isCloseTo(size, within(size * 1e-13));
    assertThat(column.total(Float64Sums.SLACK)).isCloseTo(slack, within(slack * 1e-13));
    assertThat(column.total(Float64Sums.VALUE))
        .isCloseTo(sum(k, i -> x.getDouble(i) * terms.weight(i)), within(size * 1e-13));
  }

  @Property(tries = 400, seed = "2")
  void weightsHaveSlackExactlyWhereSomethingDoesNotFit(
      @ForAll("formats") Format format, @ForAll boolean half, @ForAll long seed) {
    FloatType type = half ? FloatType.F16 : FloatType.BF16;
    OracleColumn column = column(format, type, new SplittableRandom(seed), true);
    int span = 1 << column.terms().shift;
    for (int first = 0; first < column.stored.k; first += span) {
      boolean fit =
          IntStream.range(first, Math.min(first + span, column.stored.k))
              .allMatch(k -> parts(column.stored, k).allMatch(type::holds));
      assertThat(column.terms().slack(first) == 0).as("at k = %s", first).isEqualTo(fit);
    }
  }

  private static DoubleStream parts(Column column, int k) {
    double element = column.elements[k];
    double zero = column.zeros[k / column.run];
    double scale = column.scales[k / column.run];
    double offset = column.offsets[k / column.run];
    double difference = element - zero;
    return DoubleStream.of(
        zero,
        scale,
        offset,
        difference,
        element * scale,
        zero * scale,
        difference * scale + offset);
  }

  private static double sum(int count, IntToDoubleFunction term) {
    return IntStream.range(0, count).mapToDouble(term).sum();
  }

  /** Its scales have from one bit to all, and may lie near either end of fp16's range. */
  private static OracleColumn column(
      Format format, FloatType type, SplittableRandom random, boolean rounded) {
    int k = Math.ceilDiv(random.nextInt(1, 600), format.kStep()) * format.kStep();
    Weights weights = new Samples(random.nextLong()).weights(format, type, format.nStep(), k);
    Tensor scales =
        switch (weights) {
          case NBitsWeights nbits -> nbits.scales();
          case MlxWeights mlx when mlx.biases() != null -> mlx.scales();
          default -> null;
        };
    int top = random.nextInt(-18, 15);
    for (int i = 0; scales != null && i < scales.count(); i++) {
      int bits = random.nextInt(1, 12);
      scales.setDouble(i, Math.scalb((double) random.nextInt(1 << bits), top - bits));
    }
    var column =
        new OracleColumn(
            Product.of(weights, type), Contract.DEFAULT.withWeights(rounded ? ROUNDED : EXACT));
    column.read(0, 0);
    return column;
  }
}
