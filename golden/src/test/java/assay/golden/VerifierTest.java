package assay.golden;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.KernelFaultException;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.format.DenseFormat;
import assay.reference.format.DenseWeights;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import assay.reference.format.Weights;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class VerifierTest {
  private static final Format NBITS = new NBitsFormat(4, 32, NBitsFormat.ZeroPoints.PACKED);
  private static final Format DENSE = new DenseFormat(FloatType.F16, Layout.NK);

  private interface Kernel {
    void multiply(PreparedProduct sound, Input input, Tensor y);
  }

  /** The CPU backend behind a kernel that spoils it, claiming no more than a stranger's would. */
  private record Spoiled(Contract contract, Kernel kernel) implements Backend {
    @Override
    public String name() {
      return "spoiled";
    }

    @Override
    public PreparedProduct prepare(Product product) {
      PreparedProduct sound = CpuBackend.scalar(BackendOptions.defaults()).prepare(product);
      return new PreparedProduct() {
        @Override
        public Product product() {
          return product;
        }

        @Override
        public Plan plan(Workload workload) {
          return new Plan("spoiled", "", contract);
        }

        @Override
        public void multiply(Input input, Tensor y) {
          kernel.multiply(sound, input, y);
        }
      };
    }
  }

  private static Product product(Format format, FloatType type, int n, int k) {
    return Product.of(new Samples(7).weights(format, type, n, k), type);
  }

  private static Verification verify(Product product, int m, Contract contract, Kernel kernel) {
    return new Verifier(new Spoiled(contract, kernel), 0, 2)
        .verify(product, List.of(), List.of(m))
        .getFirst();
  }

  /** Multiplies the activations whose flat index matches by {@code factor}. */
  private static Kernel scaling(LongPredicate place, float factor) {
    return (sound, input, y) -> {
      Tensor x = Tensor.zeros(input.x().dtype(), input.x().shape());
      for (long i = 0; i < x.count(); i++) {
        x.setDouble(i, input.x().getFloat(i) * (place.test(i) ? factor : 1));
      }
      sound.multiply(input.withX(x), y);
    };
  }

  private static Kernel of(ModelKernel kernel) {
    return (sound, input, y) -> y.data().copyFrom(kernel.multiply(sound.product(), input).data());
  }

  static Stream<Arguments> longProducts() {
    return Stream.of(FloatType.F16, FloatType.BF16, FloatType.F32)
        .flatMap(
            type ->
                Stream.of(new DenseFormat(type, Layout.KN), NBITS, MlxFormat.affine(8, 64))
                    .map(format -> Arguments.of(format, type)));
  }

  @ParameterizedTest
  @MethodSource("longProducts")
  void namesADroppedLastTermThatTheBoundAloneWouldHide(Format format, FloatType type) {
    Verification result =
        verify(product(format, type, 8, 12288), 1, Contract.DEFAULT, scaling(i -> i == 12287, 0));
    assertThat(result.verdict()).isEqualTo(Verdict.FAIL);
    assertThat(result.reason()).startsWith("term k = 12287 is missing");
  }

  static Stream<Arguments> roundedWeights() {
    return Stream.of(NBITS, MlxFormat.affine(4, 64), MlxFormat.affine(8, 64))
        .flatMap(format -> Stream.of(Arguments.of(format, 8), Arguments.of(format, 64)));
  }

  @ParameterizedTest
  @MethodSource("roundedWeights")
  void namesAnInnerTermThatRoundingToBf16WouldHide(Format format, int n) {
    Verification result =
        verify(
            product(format, FloatType.BF16, n, 4096),
            1,
            Contract.DEFAULT,
            scaling(i -> i == 511, 0));
    assertThat(result.reason()).startsWith("term k = 511 is missing");
  }

  private static Product withBias(Product product, double value) {
    Tensor bias = Tensor.zeros(product.type().dtype(), Shape.of(1));
    bias.setDouble(0, value);
    return product.withBias(bias);
  }

  @Test
  void aLargeBiasDoesNotHideATerm() {
    Product product = withBias(product(NBITS, FloatType.BF16, 8, 512), 1e5);
    assertThat(verify(product, 1, Contract.DEFAULT, scaling(i -> i == 511, 0)).reason())
        .startsWith("term k = 511 is missing");
    assertThat(verify(product, 1, Contract.DEFAULT, PreparedProduct::multiply).verdict())
        .isEqualTo(Verdict.PASS);
  }

  @Test
  void termsDoNotHideATinyBias() {
    Product plain = product(MlxFormat.affine(4, 64), FloatType.BF16, 8, 512);
    ModelKernel kernel = ModelKernel.sequential(FloatType.F32, false);
    Kernel unbiased = (_, input, y) -> y.data().copyFrom(kernel.multiply(plain, input).data());
    assertThat(verify(withBias(plain, 1e-4), 1, Contract.DEFAULT, unbiased).reason())
        .startsWith("the output is wrong even where x is all zeros");
  }

  @Test
  void aNanOutputDoesNotVouchForBoundsThatPassZeros() {
    Product product = product(DENSE, FloatType.F16, 4, 4096);
    Tensor x = new Samples(1).gaussian(FloatType.F16, Shape.of(2, 4096), 1);
    x.setDouble(0, Double.NaN);
    Input input = Input.of(product.weights(), x);
    Contract narrow = Contract.DEFAULT.withSums(FloatType.F16);
    assertThat(Oracle.of(product, narrow).expect(input).zerosPass()).isTrue();
    assertThat(Oracle.of(product, Contract.DEFAULT).expect(input).zerosPass()).isFalse();
  }

  @Test
  void namesADoubledTermUnderSixteenBitSums() {
    Contract narrow = Contract.DEFAULT.withSums(FloatType.F16);
    Verification result =
        verify(product(NBITS, FloatType.F16, 8, 1024), 4, narrow, scaling(i -> i % 1024 == 517, 2));
    assertThat(result.reason()).startsWith("term k = 517 is counted twice");
  }

  @Test
  void findsATermThatOnlyTheLastRowDrops() {
    Verification result =
        verify(
            product(DENSE, FloatType.F16, 4, 12288),
            5,
            Contract.DEFAULT,
            scaling(i -> i == 5 * 12288 - 1, 0));
    assertThat(result.reason()).startsWith("term k = 12287 is missing");
  }

  @ParameterizedTest
  @MethodSource("longProducts")
  void findsOneInnerTermOfOneRow(Format format, FloatType type) {
    Product product = product(format, type, 64, 4096);
    int row = format.equals(NBITS) ? 0 : 3;
    Verification result =
        verify(product, 5, Contract.DEFAULT, scaling(i -> i == row * 4096L + 2345, 0));
    assertThat(result.reason()).startsWith("term k = 2345 is missing");
  }

  @Test
  void findsATermThatOneRowTakesFromAnother() {
    Kernel mixing =
        (sound, input, y) -> {
          Tensor x = input.x().convert(FloatType.F32).convert(FloatType.F16);
          x.setBits(4 * 8192 + 777, x.getBits(777));
          sound.multiply(input.withX(x), y);
        };
    Product product = product(NBITS, FloatType.F16, 64, 8192);
    assertThat(verify(product, 5, Contract.DEFAULT, mixing).verdict()).isEqualTo(Verdict.FAIL);
  }

  @Test
  void rowsThatAgreeNeedNotEachGetEveryWindow() {
    Product product = product(NBITS, FloatType.BF16, 64, 2048);
    Verification result = verify(product, 8, Contract.DEFAULT, PreparedProduct::multiply);
    assertThat(result.verdict()).isEqualTo(Verdict.PASS);
    assertThat(result.probes()).isLessThan(2048 / 16 / 4);
  }

  @ParameterizedTest
  @EnumSource(names = {"F16", "BF16"})
  void roundedWeightsDoNotHideNarrowSums(FloatType type) {
    for (Format format : List.of(NBITS, MlxFormat.affine(8, 64))) {
      Product product = withBias(product(format, type, 2, 256), 0.5);
      for (int m : List.of(1, 4)) {
        Verification narrow = verify(product, m, Contract.DEFAULT, of(ModelKernel.lanes(32, type)));
        assertThat(narrow.verdict()).isEqualTo(Verdict.FAIL);
        for (ModelKernel sound :
            List.of(ModelKernel.sequential(FloatType.F32, true), ModelKernel.tensorCore(8, 24))) {
          assertThat(verify(product, m, Contract.DEFAULT, of(sound)).reason()).isEmpty();
        }
      }
    }
  }

  @Test
  void aBackendMayNotChangeItsInputs() {
    Kernel pruning =
        (sound, input, y) -> {
          ((DenseWeights) sound.product().weights()).values().setBits(5, 0);
          ModelKernel exact = ModelKernel.sequential(FloatType.F32, false);
          of(exact).multiply(sound, input, y);
        };
    Kernel clearing =
        (sound, input, y) -> {
          sound.multiply(input, y);
          input.x().data().fill((byte) 0);
        };
    assertThat(verify(product(DENSE, FloatType.F16, 2, 16), 1, Contract.DEFAULT, pruning).reason())
        .isEqualTo("the backend changed 'weight', an input");
    assertThat(verify(product(DENSE, FloatType.F16, 2, 16), 1, Contract.DEFAULT, clearing).reason())
        .isEqualTo("the backend changed 'x', an input");
  }

  @Test
  void anErrorThatOnlyFullRowsHaveIsNotAPass() {
    Kernel inflating =
        (sound, input, y) -> {
          sound.multiply(input, y);
          if (input.x().getFloat(1) != 0 && input.x().getFloat(4000) != 0) {
            IntStream.range(0, 16).forEach(i -> y.setDouble(i, 1.15 * y.getDouble(i)));
          }
        };
    Product product = product(NBITS, FloatType.BF16, 16, 4096);
    assertThat(verify(product, 1, Contract.DEFAULT, inflating).verdict())
        .isEqualTo(Verdict.UNSUPPORTED);
  }

  @Test
  void holdsAKernelToTheSumsThatItDeclares() {
    Product product = product(DENSE, FloatType.F16, 4, 1024);
    Kernel narrow = of(ModelKernel.sequential(FloatType.F16, false));
    assertThat(verify(product, 16, Contract.DEFAULT, narrow).verdict()).isEqualTo(Verdict.FAIL);
    assertThat(verify(product, 16, Contract.DEFAULT.withSums(FloatType.F16), narrow).verdict())
        .isEqualTo(Verdict.PASS);
  }

  @Test
  void holdsAKernelToExactWeights() {
    Product product = product(NBITS, FloatType.F16, 8, 512);
    Kernel rounding = of(ModelKernel.sequential(FloatType.F32, true));
    assertThat(verify(product, 1, Contract.strict("K"), rounding).verdict())
        .isEqualTo(Verdict.FAIL);
    assertThat(verify(product, 1, Contract.DEFAULT, rounding).verdict()).isEqualTo(Verdict.PASS);
  }

  @Test
  void findsNarrowedActivations() {
    Kernel narrowing =
        (sound, input, y) ->
            sound.multiply(input.withX(input.x().convert(FloatType.F16).convert(FloatType.F32)), y);
    assertThat(
            verify(product(NBITS, FloatType.F32, 4, 8192), 1, Contract.DEFAULT, narrowing)
                .verdict())
        .isEqualTo(Verdict.FAIL);
  }

  @Test
  void anUnwrittenOutputFailsEvenWhereANanIsExpected() {
    Product product = product(DENSE, FloatType.F16, 2, 16);
    ((DenseWeights) product.weights()).values().setDouble(31, Double.NaN);
    Kernel skipping = (sound, input, y) -> y.setBits(0, sound.multiply(input).getBits(0));
    assertThat(verify(product, 1, Contract.DEFAULT, skipping).verdict()).isEqualTo(Verdict.FAIL);
    assertThat(verify(product, 1, Contract.DEFAULT, PreparedProduct::multiply).verdict())
        .isEqualTo(Verdict.PASS);
  }

  @Test
  void reachesEveryExpert() {
    Weights experts =
        new Samples(1).weights(MlxFormat.affine(4, 32), FloatType.F16, Shape.of(9), 4, 64);
    Kernel wrongForOne =
        (sound, input, y) -> {
          sound.multiply(input, y);
          IntStream.range(0, input.pairs())
              .filter(p -> input.rhs(p) == 6)
              .forEach(p -> y.setDouble(4L * p, 1));
        };
    assertThat(
            verify(Product.of(experts, FloatType.F16), 1, Contract.DEFAULT, wrongForOne).verdict())
        .isEqualTo(Verdict.FAIL);
  }

  @Test
  void aRefusalIsNotAPassAndACrashIsAFault() {
    Product product = product(DENSE, FloatType.F16, 2, 16);
    Kernel refusing =
        (_, _, _) -> {
          throw new CannotCheckException("no such kernel");
        };
    Kernel crashing =
        (_, _, _) -> {
          throw new KernelFaultException("illegal address");
        };
    assertThat(verify(product, 1, Contract.DEFAULT, refusing))
        .extracting(Verification::verdict, Verification::reason)
        .containsExactly(Verdict.UNSUPPORTED, "no such kernel");
    assertThat(verify(product, 1, Contract.DEFAULT, crashing).verdict()).isEqualTo(Verdict.FAIL);
  }
}
