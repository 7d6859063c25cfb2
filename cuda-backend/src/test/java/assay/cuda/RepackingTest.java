package assay.cuda;

import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static org.assertj.core.api.Assertions.assertThat;

import assay.golden.Samples;
import assay.reference.Contract;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.BnbFormat;
import assay.reference.format.CtIntFormat;
import assay.reference.format.CtNvfp4Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.GptqFormat;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsFormat.ZeroPoints;
import assay.reference.format.Weights;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Weights whose order or values make repacking depart from its usual way. */
class RepackingTest {
  private static final String COPIED = "x is first copied";

  private final Samples samples = new Samples(5);

  @ParameterizedTest
  @CsvSource({
    "F16, 1, nbits_gemv",
    "BF16, 19, nbits_small_m",
    "F32, 1, fma_gemv",
    "F32, 5, fma_gemm"
  })
  void eachMatrixHasItsOwnActOrder(FloatType type, int m, String kernel) {
    var format = new GptqFormat(4, 32, GptqFormat.Version.GPTQ_V2, false, true);
    Weights stack = samples.weights(format, type, Shape.of(3), 24, 264);
    Tensor x = samples.gaussian(type, Shape.of(2, m, 264), 1);
    Tensor lhs = Tensor.ofIntegers(DType.U32, Shape.of(3), 1, 0, 1);
    Tensor rhs = Tensor.ofIntegers(DType.U32, Shape.of(3), 2, 1, 0);

    Plan plan = check(Product.of(stack, type), Input.gather(stack, x, lhs, rhs));

    assertThat(plan.kernel()).isEqualTo(kernel);
    assertThat(plan.reason()).contains(COPIED);
    assertThat(plan.contract().weights()).isEqualTo(Contract.WeightPrecision.EXACT);
  }

  /** Group 1 is empty, so its NaN scale belongs to no term. */
  @ParameterizedTest
  @EnumSource
  void groupsMayHaveAnySize(FloatType type) {
    Weights weights =
        samples.weights(new NBitsFormat(4, 32, ZeroPoints.PACKED, true), type, 3, 128);
    setGroups(weights, term -> term == 77 ? 0 : term % 9 == 0 ? 3 : 2);
    weights.parts().require("scales").setDouble(1, Double.NaN);

    check(weights, type);
  }

  @Test
  void anIndexThatShufflesNothingCostsNoCopy() {
    Weights weights = samples.weights(new CtIntFormat(4, 32, false, true), F16, 3, 128);
    assertThat(check(weights, F16).reason()).contains(COPIED);
    setGroups(weights, term -> term / 32);
    assertThat(check(weights, F16).reason()).doesNotContain(COPIED);
  }

  @Test
  void aZeroPointPastTheLargestCodeLeavesTheTensorCores() {
    Weights weights =
        samples.weights(new GptqFormat(4, 32, GptqFormat.Version.GPTQ, false, false), F16, 8, 128);
    assertThat(check(weights, F16).kernel()).isEqualTo("nbits_gemv");
    weights.parts().require("zero_points").setBits(3, 0x7777f777);

    Plan plan = check(weights, F16);

    assertThat(plan.kernel()).isEqualTo("fma_gemv");
    assertThat(plan.reason()).isEqualTo("a zero point is 16");
  }

  /** A product with the reciprocal would miss some of these quotients by a bit. */
  @ParameterizedTest
  @ValueSource(floats = {3, 7, 0.1f, 2688 / 0.37f})
  void aGlobalScaleDividesOnTensorCores(float divisor) {
    Weights weights = samples.weights(new CtNvfp4Format(), BF16, 127, 16);
    weights.parts().require("global_scale").setDouble(0, divisor);
    IntStream.range(0, 127).forEach(code -> weights.parts().require("scales").setBits(code, code));

    assertThat(check(weights, BF16).kernel()).isEqualTo("qmv");
  }

  @Test
  void matricesMayDifferInTheirGlobalScalesAndTables() {
    Weights divided = samples.weights(new CtNvfp4Format(), F16, Shape.of(2), 5, 32);
    divided.parts().require("global_scale").setDouble(0, 300);
    divided.parts().require("global_scale").setDouble(1, 700);
    assertThat(check(divided, F16).kernel()).isEqualTo("fma_gemv");

    for (int k : List.of(64, 63)) {
      Weights listed =
          samples.weights(new BnbFormat(BnbFormat.Type.NF4, 64, false), F16, Shape.of(2), 5, k);
      IntStream.range(0, 16)
          .forEach(
              code -> listed.parts().require("quant_map").setDouble(16 + code, 0.3 - 0.07 * code));
      assertThat(check(listed, F16).kernel()).isEqualTo(k == 64 ? "fma_gemv" : "quantized_gemm");
    }
  }

  @Test
  void theLargestScaleOfGgmlsMxfp4StaysFinite() {
    Weights weights = samples.weights(GgufFormat.MXFP4, BF16, 1, 32);
    weights.parts().require("weight").setBits(0, 255);
    Product product = Product.of(weights, BF16);
    Input input = Input.of(weights, samples.gaussian(BF16, Shape.of(1, 32), 1e-6));

    assertThat(check(product, input).kernel()).isEqualTo("fma_gemv");
    assertThat(Parity.run(Parity.SIMULATED, product, input).y().getFloat(0)).isFinite();
  }

  private static void setGroups(Weights weights, IntUnaryOperator groupOfTerm) {
    Tensor index = weights.parts().require("g_idx");
    IntStream.range(0, weights.k()).forEach(k -> index.setBits(k, groupOfTerm.applyAsInt(k)));
  }

  private Plan check(Weights weights, FloatType type) {
    Product product = Product.of(weights, type);
    return check(product, Parity.gaussian(samples, product, 1));
  }

  private static Plan check(Product product, Input input) {
    return Parity.check(Parity.SIMULATED, Parity.ON_GPU, product, input);
  }
}
