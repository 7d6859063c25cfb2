package assay.cuda;

import static assay.cuda.EveryKernel.WHOLE_STEPS;
import static assay.cuda.SmallDevice.SWEEP_K;
import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static assay.reference.FloatType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import assay.cuda.SmallDevice.Fit;
import assay.golden.Samples;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import assay.reference.format.QdqFormat;
import assay.reference.format.Weights;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Activations that become integers lose no bit, however far apart their sizes are. */
class DigitsTest {
  private static final SmallParity SMALL = new SmallParity(90);
  private static final Format NO_ZERO_POINTS = new QdqFormat(DType.U4, 128, false, Layout.NK);

  private final Samples samples = new Samples(7);
  private final Random random = new Random(7);

  @AfterAll
  static void close() {
    SMALL.close();
  }

  /** The sizes span every gap, from none to all of fp32's range. */
  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void anIdentityMatrixGivesEveryValueBack(int m) {
    int k = 256;
    Weights identity = identity(GgufFormat.Q8_0, F32, k, k);
    Product product = Product.of(identity, F32);
    for (int top : new int[] {127, 70, 0, -90, -95, -126}) {
      Tensor x = samples.gaussian(F32, Shape.of(m, k), 1);
      // The last row needs no second pass, though it shares them.
      for (int i = 0; i < Math.max(1, m - 1) * k; i++) {
        float size = Math.scalb(1 + random.nextFloat(), top - i % 128 * (i < 128 ? 1 : 2));
        x.setDouble(i, random.nextBoolean() ? size : -size);
      }
      Input input = Input.of(identity, x);

      Parity.check(product, input);
      Parity.Result result = Parity.run(Parity.SIMULATED, product, input);

      assertThat(result.plan().kernel()).startsWith("digits");
      assertThat(IntStream.range(0, m * k))
          .allMatch(i -> result.y().getFloat(i) == x.getFloat(i), "is x's with top " + top);
    }
  }

  /** No other value of the step asks for a further pass. */
  @Test
  void theLastBitOfALoneSmallValueCounts() {
    Weights identity = identity(GgufFormat.Q8_0, F32, 2, 32);
    for (int gap = 30; gap < 36; gap++) {
      Tensor x = Tensor.zeros(DType.F32, Shape.of(1, 32));
      x.setDouble(0, 1);
      x.setDouble(1, Math.scalb(Math.nextUp(1f), -gap));
      Parity.check(Product.of(identity, F32), Input.of(identity, x));
    }
  }

  /** Beside a large term, the bound would hide a lost pass or a flushed subnormal. */
  @ParameterizedTest
  @FieldSource("assay.cuda.SmallDevice#SWEEPS")
  void wideBlocksGiveEveryValueBack(Fit fit) {
    givesBack(fit, GgufFormat.Q8_0, SmallDevice.SWEEPS.indexOf(fit) % 2 == 0 ? F32 : BF16);
    givesBack(fit, NO_ZERO_POINTS, BF16);
    givesBack(fit, NO_ZERO_POINTS, F16);
  }

  @Test
  void aBatchGivesEveryValueBack() {
    Weights identity = identity(GgufFormat.Q8_0, F32, 32, 32);
    Tensor x = ofAllSizes(F32, Shape.of(2, 1, 32));
    Input input = Input.gather(identity, x, Tensor.ofIntegers(DType.U32, Shape.of(2), 0, 1), null);
    assertThat(SMALL.multiply("sweep_batch", Product.of(identity, F32), input).toFloats())
        .containsExactly(x.toFloats());
  }

  /** The large value meets only zeros, and leaves all others whole for the second pass. */
  @Test
  void valuesThatWaitForAFurtherPassMeetTheirOffsetsOnce() {
    Weights weights = samples.weights(GgufFormat.Q4_1, F32, 1, 128);
    weights.parts().require("weight").data().asSlice(0, 2 * Short.BYTES).fill((byte) 0);
    Tensor x = samples.gaussian(F32, Shape.of(1, 128), 1);
    x.setDouble(0, 1e20);
    Parity.check(Product.of(weights, F32), Input.of(weights, x));
  }

  @ParameterizedTest
  @EnumSource(names = {"Q4_1", "Q2_K", "Q4_K", "Q6_K", "IQ1_M"})
  void offsetsCountOnceHoweverManyPassesAStepTakes(GgufFormat format) {
    Product product = Product.of(samples.weights(format, F32, 19, 512), F32);
    for (int m : new int[] {1, 3}) {
      Tensor x = samples.gaussian(F32, Shape.of(m, 512), 1);
      x.setDouble(130, 1e-12);
      x.setDouble(131, 1e-30);
      assertThat(Parity.check(product, Input.of(product.weights(), x))).startsWith("digits");
    }
  }

  @ParameterizedTest
  @CsvSource({"F16, 65504", "F16, 6e-8", "BF16, 1e-38", "BF16, 1e25"})
  void wholeStepsTakeTheEndsOfTheirType(FloatType type, double extreme) {
    Product product = Product.of(samples.weights(WHOLE_STEPS, type, 45, SWEEP_K), type);
    for (double others : new double[] {0, 1}) {
      Tensor x = samples.gaussian(type, Shape.of(1, SWEEP_K), others);
      x.setDouble(random.nextInt(SWEEP_K), extreme);
      x.setDouble(random.nextInt(SWEEP_K), -extreme);
      SMALL.check("sweep_1x32", product.withAlpha(0.125f), Input.of(product.weights(), x));
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {Double.NaN, Double.NEGATIVE_INFINITY})
  void aValueThatIsNotFiniteSpoilsItsOwnRowOnly(double value) {
    for (FloatType type : FloatType.values()) {
      Format format = type == F32 ? GgufFormat.Q6_K : WHOLE_STEPS;
      int m = type == F32 ? 3 : 1;
      Product product = Product.of(samples.weights(format, type, 45, SWEEP_K), type);
      Tensor x = samples.gaussian(type, Shape.of(m, SWEEP_K), 1);
      x.setDouble(200, value);
      x.setDouble(201, 1e-30);
      x.setDouble((m - 1L) * SWEEP_K + 202, 1e-30);
      SMALL.check(m == 1 ? "sweep_1x32" : "sweep_4x32", product, Input.of(product.weights(), x));
    }
  }

  @Test
  void everyGgufTypeWithHalfScalesTakesThem() {
    for (GgufFormat format : GgufFormat.values()) {
      Product product = Product.of(samples.weights(format, F32, 3, 256), F32);
      boolean byteScales = format == GgufFormat.MXFP4 || format == GgufFormat.NVFP4;
      assertThat(Parity.check(product, Parity.gaussian(samples, product, 1)))
          .as("%s", format)
          .isEqualTo(byteScales ? "fma_gemv" : "digits_gemv");
    }
  }

  private void givesBack(Fit fit, Format format, FloatType type) {
    Weights identity = identity(format, type, fit.n(), SWEEP_K);
    Tensor x = ofAllSizes(type, Shape.of(1, SWEEP_K));
    Tensor y = SMALL.multiply(fit.entry(), Product.of(identity, type), Input.of(identity, x));
    assertThat(y.toFloats())
        .as("%s in %s", format, type)
        .containsExactly(Arrays.copyOf(x.toFloats(), fit.n()));
  }

  /** Any finite bits but zero's. */
  private Tensor ofAllSizes(FloatType type, Shape shape) {
    Tensor x = Tensor.zeros(type.dtype(), shape);
    for (int i = 0; i < x.count(); i++) {
      while (x.getFloat(i) == 0 || !Float.isFinite(x.getFloat(i))) {
        x.setBits(i, random.nextInt());
      }
    }
    return x;
  }

  /** For a format in which the codes 0 and 1 stand for themselves. */
  private Weights identity(Format format, FloatType type, int n, int k) {
    Weights weights = samples.weights(format, type, n, k);
    for (Part part : format.parts(type, n, k)) {
      for (Field field : part.fields()) {
        for (int line = 0; line < field.lines(); line++) {
          int[] codes = field.newLine();
          switch (field.role()) {
            case CODE -> codes[line] = 1;
            case SCALE -> Arrays.fill(codes, field.encoding().encode(1));
            default -> {}
          }
          part.write(weights.parts().require(part.name()), 0, field, line, codes);
        }
      }
    }
    return weights;
  }
}
