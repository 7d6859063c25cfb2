package assay.golden;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import assay.golden.internal.simd.Extent;
import assay.golden.internal.simd.Float64Sums;
import assay.golden.internal.simd.LinearTerms;
import assay.golden.internal.simd.NibbleRow;
import assay.golden.internal.simd.Nibbles;
import assay.golden.internal.simd.ScalarFloat64Sums;
import assay.golden.internal.simd.VectorFloat64Sums;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.CpuBackend;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Column;
import assay.reference.format.Format;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import assay.reference.format.SpecialCodes;
import assay.reference.format.Weights;
import assay.reference.simd.Codec;
import assay.reference.simd.ScalarCodec;
import assay.reference.simd.Species;
import assay.reference.simd.VectorCodec;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The build runs these again with narrower vectors, so that every width gives the scalar bits. */
class TwinsTest {
  private static final BackendOptions ONE_THREAD = BackendOptions.defaults().withThreads(1);
  private static final BackendOptions INT8 = ONE_THREAD.with(CpuBackend.ACTIVATIONS, "int8");

  @Provide
  Arbitrary<Problem> problems() {
    return Problem.arbitrary();
  }

  @Provide
  Arbitrary<Problem> nibbleProblems() {
    return problems().filter(problem -> problem.format().bits() <= 4);
  }

  private static byte[] bits(Backend backend, Product product, Input input) {
    try (PreparedProduct prepared = backend.prepare(product)) {
      return prepared.multiply(input).data().toArray(JAVA_BYTE);
    }
  }

  @Test
  void theVectorTwinsAreTheOnesInUse() {
    String width = System.getProperty("assay.vectorBits", "");
    assertThat(new CpuBackend().description()).startsWith("Vector API");
    assertThat(Species.bits()).isLessThanOrEqualTo(width.isEmpty() ? 512 : Integer.parseInt(width));
    assertThat(Codec.best()).isInstanceOf(VectorCodec.class);
    assertThat(Float64Sums.best()).isInstanceOf(VectorFloat64Sums.class);
  }

  @Property(tries = 400, seed = "1")
  void productsHaveTheSameBits(@ForAll("problems") Problem problem) {
    Problem.Operands operands = problem.build();
    assertThat(bits(new CpuBackend(ONE_THREAD), operands.product(), operands.input()))
        .isEqualTo(bits(CpuBackend.scalar(ONE_THREAD), operands.product(), operands.input()));
  }

  @Property(tries = 300, seed = "10")
  void int8ProductsHaveTheSameBits(@ForAll("nibbleProblems") Problem problem) {
    Problem.Operands operands = problem.build();
    assertThat(bits(new CpuBackend(INT8), operands.product(), operands.input()))
        .isEqualTo(bits(CpuBackend.scalar(INT8), operands.product(), operands.input()));
  }

  /** A run's sum is then as far from zero as it can be, in either direction. */
  @ParameterizedTest
  @CsvSource({"0, 15", "15, 0", "0, 0", "15, 15"})
  void int8SumsOfExtremeCodesAreExact(int code, int zeroPoint) {
    var format = new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED);
    Tensor codes = Tensor.zeros(DType.U8, format.codesShape(1, 32));
    codes.data().fill((byte) (code * 0x11));
    Tensor zeros = Tensor.ofIntegers(DType.U8, Shape.of(1), zeroPoint);
    Tensor scales = Tensor.ofFloats(FloatType.F32, Shape.of(1), 1);
    var weights = new NBitsWeights(format, 1, 32, codes, scales, zeros, null);
    float[] x = new float[3 * 32];
    Arrays.fill(x, -127);
    Arrays.fill(x, 32, 64, 127);
    float sum = 32f * 127 * (code - zeroPoint);
    try (PreparedProduct prepared =
        new CpuBackend(INT8).prepare(Product.of(weights, FloatType.F32))) {
      assertThat(prepared.multiply(Tensor.ofFloats(FloatType.F32, Shape.of(3, 32), x)).toFloats())
          .containsExactly(0 - sum, sum, 0 - sum);
    }
  }

  /**
   * Tiles take K a few hundred or thousand at a time, and the last of those stretches may be short.
   */
  @Property(tries = 40, seed = "8")
  void tilesOfLongRowsHaveTheSameBits(
      @ForAll("problems") Problem drawn, @ForAll @IntRange(min = 400, max = 9000) int longer) {
    Format format = drawn.format();
    int k = drawn.k() + longer / format.kStep() * format.kStep();
    productsHaveTheSameBits(
        new Problem(format, drawn.type(), 5, k, format.nStep(), drawn.values(), drawn.seed()));
  }

  @Property(tries = 200, seed = "9")
  void extentsAreThoseOfTheValues(@ForAll @IntRange(max = 70) int length, @ForAll long seed) {
    var random = new SplittableRandom(seed);
    float[] rare = {Float.MIN_VALUE, Float.NEGATIVE_INFINITY, Float.NaN};
    float[] values = new float[length];
    float least = Float.POSITIVE_INFINITY;
    float largest = 0;
    int bits = 0;
    for (int i = 0; i < length; i++) {
      int kind = random.nextInt(200);
      values[i] = kind < rare.length ? rare[kind] : (float) (kind % 2) * random.nextInt(-99, 99);
      float size = Math.abs(values[i]);
      least = size > 0 ? Math.min(least, size) : least;
      largest = Math.max(largest, size);
      bits |= Float.floatToRawIntBits(size);
    }
    assertThat(Float64Sums.best().extent(values))
        .isEqualTo(ScalarFloat64Sums.INSTANCE.extent(values))
        .isEqualTo(new Extent(least, largest, bits));
  }

  @ParameterizedTest
  @EnumSource
  void bothReadingsOfTheLastE4m3CodeHaveTheSameBits(SpecialCodes reading) {
    var samples = new Samples(2);
    var stored =
        (MlxWeights) samples.weights(MlxFormat.of(MlxFormat.Mode.MXFP8), FloatType.F32, 70, 64);
    Product product = Product.of(stored.withSpecialCodes(reading), FloatType.F32);
    Input input = Input.of(stored, samples.gaussian(FloatType.F32, Shape.of(64), 1));
    assertThat(bits(new CpuBackend(), product, input))
        .isEqualTo(bits(CpuBackend.scalar(ONE_THREAD), product, input));
  }

  @Test
  void callersMaySharePreparedWeights() {
    var samples = new Samples(2);
    Product product =
        Product.of(
            samples.weights(MlxFormat.affine(4, 64), FloatType.F16, 130, 256), FloatType.F16);
    List<Input> inputs =
        IntStream.rangeClosed(1, 12)
            .mapToObj(
                m ->
                    Input.of(
                        product.weights(), samples.gaussian(FloatType.F16, Shape.of(m, 256), 1)))
            .toList();
    try (PreparedProduct shared = new CpuBackend().prepare(product);
        ExecutorService callers = Executors.newFixedThreadPool(6)) {
      List<CompletableFuture<Tensor>> answers =
          inputs.stream()
              .map(input -> CompletableFuture.supplyAsync(() -> shared.multiply(input), callers))
              .toList();
      for (int i = 0; i < inputs.size(); i++) {
        assertThat(answers.get(i).join().data().toArray(JAVA_BYTE))
            .isEqualTo(bits(CpuBackend.scalar(ONE_THREAD), product, inputs.get(i)));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"exact", "int8"})
  void threadsAndRowCountChangeNoBit(String activations) {
    BackendOptions one = ONE_THREAD.with(CpuBackend.ACTIVATIONS, activations);
    var samples = new Samples(2);
    Weights weights = samples.weights(MlxFormat.affine(4, 64), FloatType.F32, 333, 1024);
    Product product = Product.of(weights, FloatType.F32);
    Tensor x = samples.gaussian(FloatType.F32, Shape.of(67, 1024), 1);
    byte[] shared = bits(new CpuBackend(one.withThreads(5)), product, Input.of(weights, x));
    assertThat(shared).isEqualTo(bits(CpuBackend.scalar(one), product, Input.of(weights, x)));
    assertThat(shared)
        .endsWith(bits(new CpuBackend(one), product, Input.of(weights, x.slice(66, 1))));
  }

  @Property(tries = 200, seed = "3")
  void columnsSumAndDequantizeAlike(@ForAll("problems") Problem problem) {
    Column column = Column.of(problem.build().product().weights());
    column.read(0, problem.n() - 1);
    assertThat(dequantize(Codec.best(), column, problem.type()))
        .isEqualTo(dequantize(ScalarCodec.INSTANCE, column, problem.type()));
    assertThat(sums(Float64Sums.best(), column, problem.seed()))
        .isEqualTo(sums(ScalarFloat64Sums.INSTANCE, column, problem.seed()));
  }

  @Property(tries = 100, seed = "7")
  void packedCodesSumAlike(
      @ForAll @IntRange(min = 33, max = 700) int k,
      @ForAll @IntRange(min = 5, max = 8) int groupBits,
      @ForAll long seed) {
    var format = new NBitsFormat(4, 1 << groupBits, NBitsFormat.ZeroPoints.PACKED);
    var codes = new Nibbles(Column.of(new Samples(seed).weights(format, FloatType.F16, 1, k)));
    codes.read(Float64Sums.best(), 0, 0);
    double[] x = new SplittableRandom(seed).doubles(Codec.padded(k) - 32L, -1, 1).toArray();
    double[] vector = new double[3 * Float64Sums.PARTIALS];
    double[] scalar = new double[vector.length];
    codes.findRounded(Float64Sums.best(), FloatType.F16);
    Float64Sums.best().sumNibbles(new NibbleRow(x, 32), codes, vector);
    codes.findRounded(ScalarFloat64Sums.INSTANCE, FloatType.F16);
    ScalarFloat64Sums.INSTANCE.sumNibbles(new NibbleRow(x, 32), codes, scalar);
    assertThat(vector).isEqualTo(scalar);
  }

  private static float[] dequantize(Codec codec, Column column, FloatType steps) {
    float[] values = new float[column.elements.length];
    codec.dequantize(column, steps, values);
    return values;
  }

  private static double[] sums(Float64Sums twin, Column column, long seed) {
    var random = new SplittableRandom(seed);
    var terms = new LinearTerms(column, 0.5);
    for (double[] coefficients :
        List.of(
            terms.scales,
            terms.weightsAtZero,
            terms.sizesAtZero,
            terms.slackSlopes,
            terms.slacksAtZero)) {
      Arrays.setAll(coefficients, _ -> random.nextInt(3) * random.nextGaussian());
    }
    double[] partials = new double[3 * Float64Sums.PARTIALS];
    double[] factored = new double[partials.length];
    double[] x = random.doubles(column.elements.length - 16, -1, 1).toArray();
    twin.sum(x, 16, terms, partials);
    if (terms.shift > 0) {
      twin.sumFactored(x, 16, terms, factored);
    }
    double[] finite = {twin.allFinite(column.elements) ? 1 : 0};
    return Stream.of(partials, factored, finite).flatMapToDouble(Arrays::stream).toArray();
  }

  @Property(tries = 150, seed = "4")
  void codesPackAndUnpackAlike(
      @ForAll @IntRange(min = 1, max = 8) int bits,
      @ForAll @IntRange(min = 1, max = 40) int batches,
      @ForAll long seed) {
    int[] codes = new SplittableRandom(seed).ints(batches * 32L, 0, 1 << bits).toArray();
    int[] expected = new int[Codec.paddedWords(codes.length, bits)];
    ScalarCodec.INSTANCE.pack(codes, bits, expected);
    int[] words = new int[expected.length];
    Codec.best().pack(codes, bits, words);
    assertThat(words).isEqualTo(expected);
    for (Codec codec : List.of(Codec.best(), ScalarCodec.INSTANCE)) {
      int[] unpacked = new int[codes.length];
      float[] values = new float[codes.length];
      codec.unpack(words, bits, unpacked);
      codec.unpackIntegers(words, bits, values);
      assertThat(unpacked).isEqualTo(codes);
      assertThat(IntStream.range(0, codes.length).map(i -> (int) values[i]).toArray())
          .isEqualTo(codes);
    }
  }

  @Property(tries = 100, seed = "5")
  void quantizingRoundsAlike(@ForAll @IntRange(min = 4, max = 90) int length, @ForAll long seed) {
    var random = new SplittableRandom(seed);
    float[] values = new float[length];
    for (int i = 0; i < length; i++) {
      float tie = random.nextInt(-40, 40) / 4f;
      values[i] = List.of(tie, Math.nextUp(tie), Math.nextDown(tie)).get(random.nextInt(3));
    }
    Function<Codec, String> outcome =
        codec -> {
          int[] away = new int[length];
          int[] even = new int[length];
          codec.codesTiesAway(values, 3, length, 2, 0, 15, away);
          codec.codesTiesEven(values, 3, length, 0, -0.5f, 15, even);
          return Arrays.toString(away)
              + Arrays.toString(even)
              + codec.minimum(values, 3, length)
              + codec.maximum(values, 3, length);
        };
    assertThat(outcome.apply(Codec.best())).isEqualTo(outcome.apply(ScalarCodec.INSTANCE));
  }
}
