package assay.cuda;

import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static assay.reference.FloatType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import assay.golden.Oracle;
import assay.golden.Samples;
import assay.golden.Verdict;
import assay.golden.Verification;
import assay.golden.Verifier;
import assay.reference.Backend;
import assay.reference.Contract;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import assay.reference.format.LinearQuantized;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxFormat.Mode;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsFormat.ZeroPoints;
import assay.reference.format.QdqWeights;
import assay.reference.format.SpecialCodes;
import assay.reference.format.Weights;
import assay.simulator.Simulator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Every entry of every module, reached by name. */
class KernelParityTest {
  private final Samples samples = new Samples(1);

  static Stream<Arguments> tiledModules() {
    return EveryKernel.tiledFormats().stream()
        .flatMap(f -> Stream.of(Arguments.of(f, F16), Arguments.of(f, BF16)));
  }

  @ParameterizedTest
  @MethodSource("tiledModules")
  void tensorCoreKernels(Format format, FloatType type) {
    boolean mlx = format instanceof MlxFormat;
    // Two blocks share each tile only if the steps are even in number.
    assertThat(check(format, type, 1, 256, 19)).isEqualTo(mlx ? "qmv_fast" : "nbits_gemv");
    assertThat(check(format, type, 1, 384, 19)).isEqualTo(mlx ? "qmv_fast" : "nbits_gemv");
    assertThat(check(format, type, 2, 256, 19)).isEqualTo(mlx ? "qmv_fast" : "nbits_small_m");
    Product product = Product.of(samples.weights(format, type, 19, 128), type);
    Parity.check(product, EveryKernel.twoPairs(samples, product));
    assertThat(check(format, type, 9, mlx ? 192 : 168, 16))
        .isEqualTo(mlx ? "qmv" : "nbits_small_m");
    assertThat(check(format, type, Parity.CAP + 1, mlx ? 192 : 136, 9))
        .isEqualTo("dequantize_gemm");
  }

  @ParameterizedTest
  @MethodSource("assay.reference.format.Format#all")
  void everyFormat(Format format) {
    int n = Math.ceilDiv(5, format.nStep()) * format.nStep();
    int least = Math.min(format.group(), 512) + 24;
    int k = Math.ceilDiv(least, format.kStep()) * format.kStep();
    check(format, F32, 2, k, n);
    check(format, format.bits() % 4 == 0 ? F16 : BF16, 1, k, n);
  }

  /**
   * K makes one step, two that blocks share, and more than the warps. everyFormat has ragged ones.
   */
  @ParameterizedTest
  @MethodSource("assay.cuda.EveryKernel#fmaFormats")
  void fp32Kernels(Format format) {
    int n = Math.ceilDiv(19, format.nStep()) * format.nStep();
    var lengths = Map.of(F16, 128, BF16, 256, F32, 17 * 128);
    for (FloatType type : FloatType.values()) {
      int k =
          Math.ceilDiv(Objects.requireNonNull(lengths.get(type)), format.kStep()) * format.kStep();
      Product product = Product.of(samples.weights(format, F32, n, k), type);
      assertThat(Parity.check(product, Parity.gaussian(samples, product, 1))).isEqualTo("fma_gemv");
      assertThat(Parity.check(product, Parity.gaussian(samples, product, 6))).isEqualTo("fma_gemm");
    }
  }

  /** The probes have one-hot rows that use every bit of x, and show a single wrong term. */
  @ParameterizedTest
  @EnumSource(names = {"Q4_0", "Q4_K", "Q6_K", "IQ2_XS"})
  void f32ActivationsStayExact(GgufFormat format) {
    Product product = Product.of(samples.weights(format, F32, 3, 768), F32);
    Verification result =
        new Verifier(Parity.SIMULATED, 1, 1).verify(product, List.of(), List.of(1)).getFirst();
    assertThat(result.verdict()).as(result.reason()).isEqualTo(Verdict.PASS);
    assertThat(
            Dispatch.plan(product, Workload.ofRows(1), DeviceLimits.H100)
                .contract()
                .withDepth(null))
        .isEqualTo(Contract.strict("1").withDepth(null));
  }

  /** Each shape of block, with rows and columns to spare, and a slab that K ends in. */
  @ParameterizedTest
  @FieldSource("assay.cuda.SmallDevice#DENSE_FITS")
  void denseBlocks(SmallDevice.DenseFit fit) {
    List<CudaBackend> gpus =
        Parity.hasGpu() ? List.of(SmallDevice.backend("cuda", CudaDevice.open())) : List.of();
    try (CudaBackend simulated = SmallDevice.backend("sim", new Simulator().withPtxas(null))) {
      Format format = new DenseFormat(fit.weightType(), fit.type() == BF16 ? Layout.KN : Layout.NK);
      Product product =
          Product.of(
                  samples.weights(format, fit.type(), fit.n(), SmallDevice.DenseFit.K), fit.type())
              .withAlpha(0.5f)
              .withBias(samples.gaussian(fit.type(), Shape.of(fit.m(), fit.n()), 1), 2);
      Plan plan =
          Parity.check(simulated, gpus, product, Parity.gaussian(samples, product, fit.m()));
      assertThat(plan.kernel()).isEqualTo("dense_gemm");
      assertThat(plan.reason()).doesNotContain("untuned");
    } finally {
      gpus.forEach(CudaBackend::close);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "F16, F16, KN, 256, 33",
    "BF16, BF16, KN, 4360, 2",
    "F16, F16, NK, 257, 3",
    "BF16, F32, KN, 264, 3",
    "F16, BF16, NK, 512, 1"
  })
  void denseGemv(FloatType type, FloatType weightType, Layout layout, int k, int n) {
    assertThat(check(new DenseFormat(weightType, layout), type, 1, k, n)).isEqualTo("dense_gemv");
  }

  @ParameterizedTest
  @CsvSource({"F16, F16, 256, 33", "BF16, BF16, 4361, 2", "BF16, F32, 264, 3"})
  void denseGemvWithoutThePrepack(FloatType type, FloatType weightType, int k, int n) {
    Product product =
        Product.of(samples.weights(new DenseFormat(weightType, Layout.KN), type, n, k), type);
    assertThat(
            Parity.checkWithout("prepack", product, Parity.gaussian(samples, product, 1)).reason())
        .endsWith("strided");
  }

  @ParameterizedTest
  @CsvSource({"fast-path, qmv", "one-row, qmv_fast"})
  void theMoreGeneralKernelsCanBeForced(String option, String kernel) {
    Product product = Product.of(samples.weights(MlxFormat.affine(8, 64), BF16, 17, 768), BF16);
    Input input = Parity.gaussian(samples, product, 1);
    Plan forced = Parity.checkWithout(option, product, input);
    assertThat(forced.kernel()).isEqualTo(kernel);
    assertThat(forced.contract())
        .isNotEqualTo(Dispatch.plan(product, input.workload(), DeviceLimits.H100).contract());
  }

  /** The weights are a stack of 2 x 3, or of 3, and x has the batch that is given. */
  @ParameterizedTest
  @CsvSource({
    "KN, F16, 2, 2, 3",
    "NK, BF16, 2, 1, 1",
    "KN, F32, 2, 2, 1",
    "NK, F16, 2, 1, 3",
    "KN, BF16, 1, 4, 1"
  })
  void denseBatchesBroadcast(Layout layout, FloatType type, int stacks, int outer, int inner) {
    Weights weights =
        samples.weights(new DenseFormat(type, layout), type, Shape.of(stacks, 3), 5, 24);
    Input input = Input.of(weights, samples.gaussian(type, Shape.of(outer, inner, 3, 24), 1));
    Product product = Product.of(weights, type);
    assertThat(Parity.check(product, input)).isEqualTo("dense_gemm");
    Parity.check(
        product.withAlpha(0.5f).withBias(samples.gaussian(type, Shape.of(1, 5), 1), 2), input);
  }

  /** The one-row kernel sums its integers scaled down, which must cost no bit at either end. */
  @ParameterizedTest
  @MethodSource("tiledModules")
  void oneRowKeepsTheLeastAndTheLargestX(Format format, FloatType type) {
    Product product = Product.of(samples.weights(format, type, 16, 128), type);
    for (double size : List.of(64 * type.minSubnormal(), type == F16 ? 1e3 : 1e33)) {
      Parity.check(
          product, Input.of(product.weights(), samples.gaussian(type, Shape.of(1, 128), size)));
    }
  }

  /** Long enough that every warp takes several steps, with probes that show a single term. */
  @ParameterizedTest
  @CsvSource({"1, 6272", "1, 4352", "2, 4232"})
  void longSumsPassTheProbes(int rows, int k) {
    var format = new NBitsFormat(4, 32, ZeroPoints.PACKED);
    Product product = Product.of(samples.weights(format, BF16, 3, k), BF16);
    Parity.check(product, Parity.gaussian(samples, product, rows));
    for (Backend backend : Parity.ON_GPU.isEmpty() ? List.of(Parity.SIMULATED) : Parity.ON_GPU) {
      Verification result =
          new Verifier(backend, 1, 1).verify(product, List.of(), List.of(rows)).getFirst();
      assertThat(result.verdict()).as(result.reason()).isEqualTo(Verdict.PASS);
    }
  }

  /** Without cuBLAS, and with it on a GPU. */
  @ParameterizedTest
  @EnumSource(names = {"F16", "F32"})
  void eachDenseMatrixHasItsOwnBias(FloatType type) {
    Weights stack = samples.weights(new DenseFormat(type, Layout.NK), type, Shape.of(3), 5, 24);
    Product product =
        Product.of(stack, type).withBiasPerMatrix(samples.gaussian(type, Shape.of(3, 5), 1));
    Parity.check(product, Input.of(stack, samples.gaussian(type, Shape.of(2, 1, 4, 24), 1)));
  }

  @ParameterizedTest
  @CsvSource({
    "F16, 3, 128, gather_qmv_fast",
    "BF16, 1, 640, gather_qmv_fast",
    "BF16, 3, 192, gather_qmv",
    "F32, 3, 64, fma_gemm",
    "F32, 1, 256, fma_gemv"
  })
  void gather(FloatType type, int m, int k, String kernel) {
    Weights experts = samples.weights(MlxFormat.affine(6, 32), type, Shape.of(4), 20, k);
    Input input =
        Input.gather(
            experts,
            samples.gaussian(type, Shape.of(2, m, k), 1),
            Tensor.ofIntegers(DType.U32, Shape.of(2, 1), 1, 0),
            Tensor.ofIntegers(DType.U32, Shape.of(3), 3, 0, 3));
    assertThat(Parity.check(Product.of(experts, type), input)).isEqualTo(kernel);
  }

  /** A block size of 0 is one scale for each index of the axis; axis 3 stands for a single one. */
  @ParameterizedTest
  @CsvSource({"3, 0", "0, 0", "1, 0", "2, 0", "0, 2", "1, 16", "2, 16", "1, 5", "2, 5"})
  void everyQdqGranularity(int axis, int block) {
    Shape shape = Shape.of(3, 24, 40);
    Shape groups = axis == 3 ? Shape.SCALAR : LinearQuantized.scalesShape(shape, axis, block);
    var random = new Random(axis);
    for (Layout layout : Layout.values()) {
      DType codes = layout == Layout.NK ? DType.I4 : DType.I8;
      for (FloatType type : List.of(BF16, F32)) {
        var quantized =
            new LinearQuantized(
                Tensor.ofIntegers(codes, shape, random.longs(shape.count()).toArray()),
                samples.gaussian(type, groups, 0.1),
                Tensor.ofIntegers(codes, groups, random.longs(groups.count()).toArray()),
                axis,
                block);
        Product product = Product.of(new QdqWeights(quantized, layout), type);
        Parity.check(product, Parity.gaussian(samples, product, 2));
      }
    }
  }

  /** Every element code meets a one-hot row, under scales that include the special codes. */
  @ParameterizedTest
  @EnumSource(names = {"MXFP4", "MXFP8", "NVFP4"})
  void everySmallFloatCode(Mode mode) {
    MlxFormat format = MlxFormat.of(mode);
    Shape shape = Shape.of(256, 32);
    Tensor codes = Tensor.zeros(DType.U32, format.codesShape(shape));
    Tensor scales = Tensor.zeros(DType.U8, format.scalesShape(shape));
    long rowBytes = codes.data().byteSize() / 256;
    Tensor x = Tensor.zeros(DType.BF16, Shape.of(2, 32));
    x.setDouble(0, 1);
    x.setDouble(63, -0x1p-3);
    for (boolean varyScales : List.of(false, true)) {
      for (int row = 0; row < 256; row++) {
        codes.data().asSlice(row * rowBytes, rowBytes).fill((byte) (varyScales ? 0x21 : row));
      }
      for (long i = 0; i < scales.count(); i++) {
        scales.setBits(i, varyScales ? i * 256 / scales.count() : 0x78);
      }
      for (SpecialCodes reading : SpecialCodes.values()) {
        Float global = mode == Mode.NVFP4 ? Float.valueOf(0.7f) : null;
        var weights = new MlxWeights(format, codes, scales, null, global, reading);
        boolean hasNan = reading == SpecialCodes.OCP && (varyScales || mode == Mode.MXFP8);
        for (FloatType type : List.of(F16, BF16)) {
          assertThat(Parity.check(Product.of(weights, type), Input.of(weights, x.convert(type))))
              .isEqualTo(hasNan ? "fma_gemm" : "qmv");
        }
      }
    }
  }

  private String check(Format format, FloatType type, int m, int k, int n) {
    Product product = Product.of(samples.weights(format, type, n, k), type);
    Input input = Parity.gaussian(samples, product, m);
    assertThat(Oracle.of(product, Contract.DEFAULT).expect(input).inRange()).isTrue();
    return Parity.check(product, input);
  }
}
