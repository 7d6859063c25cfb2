package assay.golden;

import static org.assertj.core.api.Assertions.assertThat;

import assay.golden.doubt.Doubt;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseFormat;
import assay.reference.format.DenseWeights;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import assay.reference.format.Quantizers;
import assay.reference.format.Weights;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What the worst case alone lets through must not pass, while right outputs do. */
@Tag("sweep")
class SharpnessTest {
  private static final Format NBITS = new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED);
  private static final List<Integer> LENGTHS = List.of(256, 256, 1024, 1024, 4096, 4096, 16_384);

  private enum Activations {
    GAUSSIAN,
    ONE_SIGNED,
    OUTLIERS;

    Input draw(Product product, int rows, long seed) {
      Tensor x = new Samples(seed).gaussian(product.type(), Shape.of(rows, product.k()), 1);
      for (long i = 0; i < x.count(); i++) {
        double value = x.getDouble(i);
        x.setDouble(
            i,
            switch (this) {
              case GAUSSIAN -> value;
              case ONE_SIGNED -> Math.abs(value);
              case OUTLIERS -> i % 509 == 7 ? 100 * value : value;
            });
      }
      return Input.of(product.weights(), x);
    }
  }

  /** Through the format's own quantizer, where there is one. */
  private static Product product(Format format, FloatType type, int n, int k) {
    var samples = new Samples(k);
    Weights weights =
        switch (format) {
          case NBitsFormat nbits
              when nbits.zeroPoints() != NBitsFormat.ZeroPoints.FLOAT && !nbits.indexed() ->
              Quantizers.nbits(samples.gaussian(type, Shape.of(n, k), 0.02), nbits);
          case MlxFormat mlx when mlx.layout() == Layout.NK ->
              Quantizers.mlx(samples.gaussian(type, Shape.of(n, k), 0.02), mlx);
          default -> samples.weights(format, type, n, k);
        };
    return Product.of(weights, type);
  }

  private static Tensor spoiled(Expected expected, FloatType type, DoubleUnaryOperator change) {
    Tensor y = Tensor.zeros(type.dtype(), expected.shape());
    for (int i = 0; i < y.count(); i++) {
      y.setDouble(i, type.round(change.applyAsDouble(expected.value(i))));
    }
    return y;
  }

  private static double rms(Expected expected) {
    return Math.sqrt(
        IntStream.range(0, (int) expected.shape().count())
            .mapToDouble(i -> expected.value(i) * expected.value(i))
            .average()
            .orElseThrow());
  }

  /** Each family of formats, with one of its variants and one K for each type. */
  static Stream<Arguments> grid() {
    var random = new SplittableRandom(12);
    var cells = new ArrayList<Arguments>();
    for (String family : Format.all().stream().map(Format::id).distinct().toList()) {
      List<Format> variants =
          Format.all().stream().filter(f -> f.id().equals(family) && f.nStep() <= 16).toList();
      for (FloatType type : FloatType.values()) {
        int k = LENGTHS.get(random.nextInt(LENGTHS.size()));
        cells.add(Arguments.of(variants.get(random.nextInt(variants.size())), type, k));
      }
    }
    cells.add(Arguments.of(NBITS, FloatType.BF16, 1024));
    cells.add(Arguments.of(NBITS, FloatType.F16, 9728));
    cells.add(Arguments.of(NBITS, FloatType.BF16, 16_384));
    for (FloatType type : FloatType.values()) {
      cells.add(Arguments.of(NBITS, type, 65_536));
    }
    cells.add(Arguments.of(MlxFormat.affine(4, 128), FloatType.BF16, 65_536));
    cells.add(Arguments.of(GgufFormat.Q4_K, FloatType.F16, 65_536));
    return cells.stream();
  }

  @ParameterizedTest
  @MethodSource("grid")
  void sixteenOutputsThatAreOffNeverPass(Format format, FloatType type, int k) {
    Product product = product(format, type, 16, k);
    double off = type == FloatType.BF16 ? 0.15 : 0.05;
    double factor = type == FloatType.BF16 ? 0.1 : 0.05;
    var random = new SplittableRandom(k);
    for (Activations style : Activations.values()) {
      Expected expected = Oracle.of(product, Contract.DEFAULT).expect(style.draw(product, 1, 3));
      double size = rms(expected);
      assertThat(expected.judge(spoiled(expected, type, v -> v)).verdict()).isEqualTo(Verdict.PASS);
      assertThat(expected.zerosPass()).isFalse();
      List<DoubleUnaryOperator> faults =
          List.of(
              v -> v * (1 + factor),
              v -> v * (1 - factor),
              v -> v * (random.nextBoolean() ? 1 + off : 1 - off),
              v -> v * (1 + off * random.nextGaussian()),
              v -> v + off * size * random.nextGaussian(),
              v -> v + off * size);
      for (DoubleUnaryOperator fault : faults) {
        assertThat(expected.judge(spoiled(expected, type, fault)).verdict())
            .as(style + ", fault " + faults.indexOf(fault))
            .isNotEqualTo(Verdict.PASS);
      }
    }
  }

  static Stream<Arguments> realWeights() {
    return Stream.of(FloatType.F16, FloatType.BF16)
        .flatMap(
            type ->
                Stream.of(
                        NBITS,
                        new NBitsFormat(4, 256, NBitsFormat.ZeroPoints.PACKED),
                        MlxFormat.affine(8, 128),
                        GgufFormat.Q4_K)
                    .map(format -> Arguments.of(format, type)));
  }

  @ParameterizedTest
  @MethodSource("realWeights")
  void soundKernelsPassOnRealisticData(Format format, FloatType type) {
    Product product = product(format, type, 16, 1024);
    for (Activations style : Activations.values()) {
      Input input = style.draw(product, 1, 5);
      Expected expected = Oracle.of(product, Contract.DEFAULT).expect(input);
      for (ModelKernel kernel :
          List.of(
              ModelKernel.sequential(FloatType.F32, true),
              ModelKernel.factored(FloatType.F32),
              ModelKernel.tensorCore(8, 24))) {
        Judgement judgement = expected.judge(kernel.multiply(product, input));
        assertThat(judgement.verdict())
            .as(style + ": " + judgement.summary())
            .isEqualTo(Verdict.PASS);
      }
    }
  }

  @Test
  void saysWhatTheErrorsHaveInCommon() {
    FloatType type = FloatType.F16;
    Product product = product(NBITS, type, 256, 4096);
    Expected expected =
        Oracle.of(product, Contract.DEFAULT).expect(Activations.GAUSSIAN.draw(product, 1, 1));
    double step = 0.012 * rms(expected);
    var random = new SplittableRandom(1);
    assertDoubt(expected, v -> v + Math.copySign(step, v), Doubt.Kind.FACTOR, "factor of 1.0");
    assertDoubt(expected, v -> v + step, Doubt.Kind.OFFSET, "share an offset");
    assertDoubt(
        expected, v -> v + (random.nextBoolean() ? step : -step), Doubt.Kind.NOISE, "err by 1.2");
    assertDoubt(
        expected,
        v -> v == expected.value(9) ? v + 5 * step : v,
        Doubt.Kind.OUTPUT,
        "1 of 256 outputs");
  }

  private static void assertDoubt(
      Expected expected, DoubleUnaryOperator fault, Doubt.Kind kind, String words) {
    Judgement judgement = expected.judgeWithoutCeiling(spoiled(expected, FloatType.F16, fault));
    assertThat(judgement.verdict()).isEqualTo(Verdict.UNSUPPORTED);
    assertThat(judgement.doubt().map(Doubt::kind)).as(judgement.summary()).contains(kind);
    assertThat(judgement.summary()).contains(words);
  }

  @Test
  void outputsThatCancelPassOnlyIfTheyAreClose() {
    FloatType type = FloatType.F32;
    Tensor w = new Samples(1).gaussian(type, Shape.of(16, 512), 1);
    Tensor x = new Samples(2).gaussian(type, Shape.of(1, 512), 1);
    for (int i = 0; i < 16 * 512; i += 2) {
      w.setDouble(i + 1, -w.getDouble(i) * (1 + 0x1p-20));
      x.setDouble(i % 512 + 1, x.getDouble(i % 512));
    }
    var weights = new DenseWeights(w, Layout.NK);
    Expected expected =
        Oracle.of(Product.of(weights, type), Contract.DEFAULT).expect(Input.of(weights, x));
    Tensor off = spoiled(expected, type, v -> 1.05 * v);
    assertThat(expected.judgeWithoutCeiling(off).verdict()).isEqualTo(Verdict.PASS);
    assertThat(expected.judge(off).doubt().map(Doubt::kind)).contains(Doubt.Kind.CEILING);
    assertThat(expected.judge(spoiled(expected, type, v -> v)).verdict()).isEqualTo(Verdict.PASS);
  }

  @Test
  void manyRightOutputsDoNotHideOneThatIsFarOff() {
    Product product = product(NBITS, FloatType.BF16, 512, 2048);
    Expected expected =
        Oracle.of(product, Contract.DEFAULT).expect(Activations.ONE_SIGNED.draw(product, 1, 1));
    double step = rms(expected) / 2;
    Tensor y = spoiled(expected, FloatType.BF16, v -> v == expected.value(9) ? v + step : v);
    assertThat(expected.judge(y).summary()).startsWith("one output errs by");
  }

  @Test
  void oneOutputIsMeasuredByItsTerms() {
    Product product = product(new DenseFormat(FloatType.F32, Layout.NK), FloatType.F32, 1, 65_536);
    Expected expected =
        Oracle.of(product, Contract.DEFAULT).expect(Activations.GAUSSIAN.draw(product, 1, 1));
    Judgement judgement = expected.judge(spoiled(expected, FloatType.F32, v -> v + 0.6));
    assertThat(judgement.verdict()).isEqualTo(Verdict.UNSUPPORTED);
  }

  @ParameterizedTest
  @EnumSource(FloatType.class)
  void goldenBoundsRejectTenPercentAndHoldSoundKernels(FloatType sums) {
    List<FloatType> types = sums == FloatType.F32 ? List.of(FloatType.values()) : List.of(sums);
    List<Integer> any = List.of();
    Contract contract = Contract.DEFAULT.withSums(sums);
    var cases = new GoldenCases(Format.all(), types, List.of(1, 2), any, any, false, contract, 4);
    for (int number = 0; number < (sums == FloatType.F32 ? 28 : 8); number++) {
      GoldenCases.Case golden = cases.get(number);
      Expected expected = golden.expected();
      FloatType type = golden.product().type();
      assertThat(isWithin(expected, expected.values().convert(type))).isTrue();
      Tensor sound = ModelKernel.sequential(sums, true).multiply(golden.product(), golden.input());
      assertThat(isWithin(expected, sound)).as("case " + number).isTrue();
      assertThat(expected.judge(sound).doubt()).as("case " + number).isEmpty();
      assertThat(isWithin(expected, spoiled(expected, type, v -> 1.1 * v))).isFalse();
      assertThat(isWithin(expected, spoiled(expected, type, v -> 0.9 * v))).isFalse();
    }
  }

  private static boolean isWithin(Expected expected, Tensor y) {
    Tensor bounds = expected.plausibleBounds();
    return IntStream.range(0, (int) y.count())
        .allMatch(i -> Math.abs(y.getDouble(i) - expected.value(i)) <= bounds.getDouble(i));
  }
}
