package assay.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.cuda.internal.plan.Machine;
import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.QuantizedPlanner;
import assay.cuda.internal.plan.RecordFormat;
import assay.cuda.internal.plan.Repacking;
import assay.cuda.internal.plan.Shortcuts;
import assay.cuda.internal.plan.TileFormat;
import assay.golden.Samples;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Plan;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.format.AwqFormat;
import assay.reference.format.BlockScaledFormat;
import assay.reference.format.BnbFormat;
import assay.reference.format.CtIntFormat;
import assay.reference.format.CtNvfp4Format;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import assay.reference.format.QdqFormat;
import assay.reference.format.Weights;
import java.io.IOException;
import java.nio.file.Files;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class DispatchTest {
  @ParameterizedTest
  @CsvSource({
    "F16, 1, 256, 1024, dense_gemv, prepacked",
    "BF16, 1, 2048, 1, dense_gemv, M = 1",
    "F16, 2, 256, 1024, cublas_gemm, M > 1",
    "F16, 1, 255, 1024, cublas_gemm, K < 256",
    "F16, 1, 256, 1025, cublas_gemm, N > 1024",
    "F32, 1, 256, 1024, cublas_gemm, f32"
  })
  void theGemvHasItsGate(FloatType type, int m, int k, int n, String kernel, String reason) {
    Plan plan = plan(new DenseFormat(type, Layout.KN), type, m, k, n);
    assertThat(plan.kernel()).isEqualTo(kernel);
    assertThat(plan.reason()).contains(reason);
  }

  @ParameterizedTest
  @CsvSource({
    "F16, PACKED, 1, 4096, 4096, nbits_gemv",
    "BF16, NONE, 16, 4104, 4096, nbits_small_m",
    "F16, PACKED, 129, 4096, 4096, dequantize_cublas",
    "F16, PACKED, 129, 4096, 151936, nbits_small_m",
    "F16, FLOAT, 1, 4096, 4096, fma_gemv",
    "F16, PACKED, 1, 4097, 4096, nbits_gemv",
    "F16, PACKED, 129, 4097, 4096, nbits_small_m",
    "F32, PACKED, 1, 4096, 4096, fma_gemv",
    "F32, PACKED, 129, 4096, 4096, fma_gemm"
  })
  void nbitsGoesByRows(
      FloatType type, NBitsFormat.ZeroPoints zeros, int m, int k, int n, String kernel) {
    Plan plan = plan(new NBitsFormat(4, 32, zeros), type, m, k, n);
    assertThat(plan.kernel()).isEqualTo(kernel);
    assertThat(plan.contract().weights() == Contract.WeightPrecision.ROUNDED)
        .isEqualTo(kernel.startsWith("dequantize"));
  }

  /** PtxTest holds the committed PTX to the source that is read here. */
  @Test
  void oneAlignmentServesTheKernelAndBothDispatchSites() throws IOException {
    String source = Files.readString(PtxTest.SOURCES.resolve("codes.cuh"));
    for (Format format : Format.all()) {
      if (format instanceof MlxFormat && format.layout() == Layout.NK) {
        var any = new Signature(format, FloatType.BF16, 1, 2048, 128);
        int alignment = ((TileFormat) repacking(any).format()).fastAlignment();
        assertThat(source).contains("constexpr int kStep = " + alignment + ";");
        assertThat((format.bits() <= 5 ? 512 : 256) % alignment).isZero();
        for (int k = format.group(); k <= 1280; k += format.group()) {
          String kernel = k % alignment == 0 ? "qmv_fast" : "qmv";
          var experts = new Signature(format, FloatType.BF16, 8, 2048, k);
          assertThat(plan(format, FloatType.F16, 1, k, 2048).kernel()).isEqualTo(kernel);
          assertThat(Dispatch.plan(experts, new Workload(1, 8, true), DeviceLimits.H100).kernel())
              .isEqualTo("gather_" + kernel);
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"false, cublas_gemm", "true, dense_gemm"})
  void denseBatchesGoToCublasUnlessIndicesChooseThem(boolean gathered, String kernel) {
    var stack = new Signature(new DenseFormat(FloatType.F16, Layout.KN), FloatType.F16, 4, 64, 512);
    assertThat(Dispatch.plan(stack, new Workload(1, 4, gathered), DeviceLimits.H100).kernel())
        .isEqualTo(kernel);
  }

  @Test
  void scalesOfAnotherTypeShowOnlyInTheProduct() {
    Weights weights = new Samples(1).weights(MlxFormat.affine(4, 64), FloatType.F32, 8, 128);
    Plan plan =
        Dispatch.plan(Product.of(weights, FloatType.F16), Workload.ofRows(1), DeviceLimits.H100);
    assertThat(plan.kernel()).isEqualTo("fma_gemv");
    assertThat(plan.reason()).contains("differ in type");
  }

  @Test
  void longRowsWidenTheGateWhereNoCopyIsNeeded() {
    FloatType type = FloatType.BF16;
    var rows = new DenseFormat(type, Layout.NK);
    assertThat(plan(rows, type, 1, 4096, 4096).kernel()).isEqualTo("dense_gemv");
    assertThat(plan(rows, type, 1, 4095, 4096).kernel()).isEqualTo("cublas_gemm");
    assertThat(plan(rows, type, 1, 4096, 4097).kernel()).isEqualTo("cublas_gemm");
    assertThat(plan(new DenseFormat(type, Layout.KN), type, 1, 4096, 4096).kernel())
        .isEqualTo("cublas_gemm");
  }

  static Stream<Arguments> records() {
    return Stream.of(
        Arguments.of(GgufFormat.Q4_0, FloatType.F16, "int4_f16", 4.5),
        Arguments.of(GgufFormat.Q4_0, FloatType.F32, "bytes_integer4_run32", 4.5),
        Arguments.of(GgufFormat.Q4_K, FloatType.F32, "bytes_integer4_run32_sub_offsets", 4.75),
        Arguments.of(GgufFormat.Q6_K, FloatType.F16, "bytes_integer6_run16_sub", 6.625),
        Arguments.of(GgufFormat.IQ1_M, FloatType.F32, "bytes_table3_run16_sub", 3.625),
        Arguments.of(GgufFormat.IQ3_S, FloatType.F32, "bytes_table4_run32_sub", 4.375),
        Arguments.of(GgufFormat.Q1_0, FloatType.F32, "bytes_integer2_run128", 2.125),
        Arguments.of(GgufFormat.MXFP4, FloatType.F32, "fma_table4", 5),
        Arguments.of(GgufFormat.MXFP4, FloatType.BF16, "mxfp4_bf16", 4.25),
        Arguments.of(new AwqFormat(128), FloatType.F16, "int4g128_f16", 4.1875),
        Arguments.of(new CtIntFormat(4, 128, true, true), FloatType.BF16, "int4g128_bf16", 4.125),
        Arguments.of(new CtNvfp4Format(), FloatType.BF16, "nvfp4_bf16", 4.5),
        Arguments.of(
            new BlockScaledFormat(BlockScaledFormat.Codes.FP8, 128, 128),
            FloatType.BF16,
            "fma_e4m3",
            8.25),
        Arguments.of(
            new BnbFormat(BnbFormat.Type.NF4, 64, true), FloatType.F16, "fma_table4", 4.5));
  }

  @ParameterizedTest
  @MethodSource("records")
  void formatsGetTheirSmallestRecords(Format format, FloatType type, String module, double bits) {
    RecordFormat records = repacking(new Signature(format, type, 1, 4096, 4096)).format();
    assertThat(records.module(type)).isEqualTo(module);
    assertThat(8.0 * records.recordBytes() / RecordFormat.TILE / RecordFormat.STEP).isEqualTo(bits);
  }

  @Test
  void onlyGroupsAlongNAndTinyOnesGetTheGeneralKernel() {
    for (Format format : Format.all()) {
      boolean alongN = format instanceof MlxFormat && format.layout() == Layout.KN;
      for (FloatType type : FloatType.values()) {
        assertThat(plan(format, type, 1, 1024, 1024).kernel().equals("quantized_gemm"))
            .as("%s", format)
            .isEqualTo(alongN);
      }
    }
    IntFunction<Plan> inGroupsOf =
        group -> plan(new QdqFormat(DType.I8, group, false, Layout.NK), FloatType.F16, 1, 1024, 8);
    assertThat(inGroupsOf.apply(7).kernel()).isEqualTo("quantized_gemm");
    assertThat(inGroupsOf.apply(8).kernel()).isEqualTo("nbits_gemv");
  }

  @Test
  void gpusBeforeAmpereAreRefused() {
    var signature = new Signature(MlxFormat.affine(4, 64), FloatType.F16, 1, 8, 64);
    var turing = new DeviceLimits("Tesla T4", 75, 40, 65_536);
    assertThatThrownBy(() -> Dispatch.plan(signature, Workload.ofRows(1), turing))
        .isInstanceOf(CannotCheckException.class)
        .hasMessage("the CUDA kernels need sm_80 or later, but Tesla T4 is sm_75");
  }

  private static Repacking repacking(Signature signature) {
    var machine = new Machine(DeviceLimits.H100, () -> true, Shortcuts.ALL);
    return ((QuantizedPlanner) Planner.of(signature, machine)).repacking().orElseThrow();
  }

  private static Plan plan(Format format, FloatType type, int m, int k, int n) {
    return Dispatch.plan(
        new Signature(format, type, 1, n, k), Workload.ofRows(m), DeviceLimits.H100);
  }
}
