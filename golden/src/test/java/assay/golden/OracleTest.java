package assay.golden;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseFormat;
import assay.reference.format.DenseWeights;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import java.util.Arrays;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.ejml.data.DMatrixRMaj;
import org.ejml.dense.row.CommonOps_DDRM;
import org.junit.jupiter.api.Test;

class OracleTest {
  private static final Contract EXACT =
      Contract.DEFAULT.withWeights(Contract.WeightPrecision.EXACT);

  @Provide
  Arbitrary<Problem> problems() {
    return Problem.arbitrary();
  }

  @Property(tries = 300, seed = "1")
  void agreesWithEjml(@ForAll("problems") Problem problem) {
    Problem.Operands operands = problem.build();
    Product product = operands.product();
    Input input = operands.input();
    Expected expected = Oracle.of(product, EXACT).expect(input);
    Term[][][] terms = Term.all(product.weights());
    for (int pair = 0; pair < input.pairs(); pair++) {
      Tensor rows = input.x().slice(input.lhs(pair), 1);
      var x = new DMatrixRMaj(problem.m(), problem.k());
      Arrays.setAll(x.data, rows::getDouble);
      var w = new DMatrixRMaj(problem.n(), problem.k());
      w.data =
          Arrays.stream(terms[input.rhs(pair)])
              .flatMap(Arrays::stream)
              .mapToDouble(Term::weight)
              .toArray();
      DMatrixRMaj y = CommonOps_DDRM.multTransB(x, w, null);
      CommonOps_DDRM.abs(x);
      CommonOps_DDRM.abs(w);
      DMatrixRMaj sizes = CommonOps_DDRM.multTransB(x, w, null);
      for (int i = 0; i < y.data.length; i++) {
        double bias = product.beta() * (double) product.bias(i / problem.n(), i % problem.n());
        double value = product.alpha() * y.data[i] + bias;
        double actual = expected.value(pair * y.data.length + i);
        assertThat(Double.isFinite(actual)).isEqualTo(Double.isFinite(value));
        if (Double.isFinite(value)) {
          assertThat(actual).isCloseTo(value, within(1e-13 * (sizes.data[i] + Math.abs(bias))));
        }
      }
    }
  }

  @Property(tries = 400, seed = "2")
  void theCpuBackendKeepsItsContract(@ForAll("problems") Problem problem) {
    Problem.Operands operands = problem.build();
    try (PreparedProduct prepared = new CpuBackend().prepare(operands.product())) {
      Contract contract = prepared.plan(operands.input().workload()).contract();
      Judgement judgement =
          Oracle.of(operands.product(), contract)
              .expect(operands.input())
              .judgeWithoutCeiling(prepared.multiply(operands.input()));
      assertThat(judgement.verdict()).as(judgement.summary()).isEqualTo(Verdict.PASS);
    }
  }

  @Property(tries = 300, seed = "3")
  void noSoundKernelIsAccused(@ForAll("problems") Problem problem) {
    FloatType type = problem.type();
    Problem.Operands operands = problem.build();
    assertSound("sequential", ModelKernel.sequential(FloatType.F32, false), EXACT, operands);
    assertSound("factored", ModelKernel.factored(FloatType.F32), EXACT, operands);
    assertSound("rounded", ModelKernel.sequential(FloatType.F32, true), Contract.DEFAULT, operands);
    assertSound(
        "flushing",
        ModelKernel.flushing(),
        EXACT.withSubnormals(Contract.Subnormals.FLUSHED),
        operands);
    if (type != FloatType.F32) {
      assertSound(
          "narrow", ModelKernel.sequential(type, true), Contract.DEFAULT.withSums(type), operands);
      assertSound("narrow factored", ModelKernel.factored(type), EXACT.withSums(type), operands);
      assertSound("Hopper", ModelKernel.tensorCore(16, 25), Contract.DEFAULT, operands);
      assertSound("Ampere", ModelKernel.tensorCore(8, 24), Contract.DEFAULT, operands);
    }
  }

  private static void assertSound(
      String style, ModelKernel kernel, Contract contract, Problem.Operands operands) {
    Tensor y = kernel.multiply(operands.product(), operands.input());
    Judgement judgement =
        Oracle.of(operands.product(), contract).expect(operands.input()).judgeWithoutCeiling(y);
    assertThat(judgement.doubt()).as(style).isEmpty();
    assertThat(judgement.wrong()).as(style + ": " + judgement.summary()).isZero();
  }

  private static Expected dense(Contract contract, float[] x, float... weights) {
    var stored =
        new DenseWeights(Tensor.ofFloats(FloatType.F16, Shape.of(1, x.length), weights), Layout.NK);
    Input input = Input.of(stored, Tensor.ofFloats(FloatType.F16, Shape.of(x.length), x));
    return Oracle.of(Product.of(stored, FloatType.F16), contract).expect(input);
  }

  @Test
  void equalityDecidesWhereNoSumCanRound() {
    float[] ones = {1, 1, 1};
    Expected wide = dense(Contract.DEFAULT, ones, 2048, 1, 1);
    assertThat(wide.bound(0)).isZero();
    assertThat(wide.share(0, 2050)).isZero();
    assertThat(wide.share(0, 2048)).isInfinite();
    assertThat(dense(Contract.DEFAULT.withSums(FloatType.F16), ones, 2048, 1, 1).share(0, 2048))
        .isLessThan(1);
    assertThat(dense(Contract.DEFAULT, ones, 5, -5, 0).share(0, -0.0)).isZero();
  }

  @Test
  void fp8SumsAreExactWithinFourteenBits() {
    Contract fp8 = Contract.fromFields(Map.of("sums", "fp22"));
    float[] ones = {1, 1, 1};
    assertThat(dense(fp8, ones, 4096, -4096, 1).share(0, 0)).isInfinite();
    assertThat(dense(fp8, ones, 16384, -16384, 1).bound(0))
        .isCloseTo(4 * 0x1p-12 * 32769, within(0.1));
    assertThat(dense(Contract.DEFAULT, ones, 16384, -16384, 1).share(0, 0)).isInfinite();
  }

  @Test
  void theBoundIsHalfAnUlpAndOneStepForEachRounding() {
    float[] x = {1 + 0x1p-10f, 0, 0x1p-10f + 0x1p-20f};
    Expected expected = dense(Contract.DEFAULT, x, 1 + 0x1p-10f, 7, 1 + 0x1p-10f);
    assertThat(expected.bound(0))
        .isCloseTo(0x1p-11 + 3 * 0x1p-23 * expected.value(0), within(1e-12));
    Expected shallow = dense(Contract.strict("1"), x, 1 + 0x1p-10f, 7, 1 + 0x1p-10f);
    assertThat(shallow.bound(0))
        .isCloseTo(0x1p-11 + 2 * 0x1p-23 * expected.value(0), within(1e-12));
  }

  @Test
  void outputsAreNotFiniteExactlyWhenTheyShouldBe() {
    Expected unusedInfinity =
        dense(Contract.DEFAULT, new float[] {1, 0}, 1, Float.POSITIVE_INFINITY);
    assertThat(unusedInfinity.share(0, Double.NaN)).isZero();
    assertThat(unusedInfinity.share(0, 1)).isInfinite();
    Expected overflow = dense(Contract.DEFAULT, new float[] {2}, 40000);
    assertThat(overflow.share(0, Double.POSITIVE_INFINITY)).isZero();
    assertThat(overflow.share(0, 65504)).isInfinite();
  }

  @Test
  void anOverflowOnTheWayIsAFaultOnlyInsideTheContractsRange() {
    float[] x = {16, 16, 16};
    Tensor infinite = Tensor.ofFloats(FloatType.F16, Shape.SCALAR, Float.POSITIVE_INFINITY);
    assertThat(dense(Contract.DEFAULT, x, 2250, 2250, -2250).judge(infinite).verdict())
        .isEqualTo(Verdict.FAIL);
    Expected narrow = dense(Contract.DEFAULT.withSums(FloatType.F16), x, 2250, 2250, -2250);
    assertThat(narrow.inRange()).isFalse();
    assertThat(narrow.judge(infinite).verdict()).isEqualTo(Verdict.UNSUPPORTED);
  }

  @Test
  void subnormalsMayVanishOnlyIfTheContractSaysSo() {
    float[] x = {0x1p-20f};
    assertThat(dense(Contract.DEFAULT, x, 1024).share(0, 0)).isInfinite();
    assertThat(
            dense(Contract.DEFAULT.withSubnormals(Contract.Subnormals.FLUSHED), x, 1024)
                .share(0, 0))
        .isLessThan(1);
  }

  @Test
  void roundedWeightsWidenTheBoundOnlyWhereTheyCanOccur() {
    var samples = new Samples(1);
    Tensor x = samples.gaussian(FloatType.BF16, Shape.of(1, 64), 1);
    ToDoubleFunction<Format> widening =
        format -> {
          Product product =
              Product.of(samples.weights(format, FloatType.BF16, 1, 64), FloatType.BF16);
          Input input = Input.of(product.weights(), x);
          return Oracle.of(product, Contract.DEFAULT).expect(input).bound(0)
              / Oracle.of(product, EXACT).expect(input).bound(0);
        };
    assertThat(widening.applyAsDouble(MlxFormat.of(MlxFormat.Mode.MXFP4))).isEqualTo(1);
    assertThat(widening.applyAsDouble(new DenseFormat(FloatType.BF16, Layout.NK))).isEqualTo(1);
    assertThat(widening.applyAsDouble(MlxFormat.affine(4, 32))).isGreaterThan(2);
  }
}
