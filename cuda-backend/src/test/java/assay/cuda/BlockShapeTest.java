package assay.cuda;

import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static org.assertj.core.api.Assertions.assertThat;

import assay.cuda.SmallDevice.Fit;
import assay.cuda.internal.plan.Machine;
import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.Route;
import assay.cuda.internal.plan.Shortcuts;
import assay.golden.Samples;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Signature;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.device.DeviceLimits;
import assay.reference.format.Format;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsFormat.ZeroPoints;
import assay.reference.format.Weights;
import assay.simulator.Simulator;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each shape of block that the tensor-core kernels come in, and which one dispatch takes. */
@Tag("sweep")
class BlockShapeTest {
  private static final CudaBackend SIMULATED = SmallDevice.backend("sim", new Simulator());
  private static final List<CudaBackend> ON_GPU =
      Parity.hasGpu() ? List.of(SmallDevice.backend("cuda", CudaDevice.open())) : List.of();
  private static final Format WHOLE_STEPS = new NBitsFormat(4, 128, ZeroPoints.PACKED);

  private final Samples samples = new Samples(4);

  @AfterAll
  static void close() {
    SIMULATED.close();
    ON_GPU.forEach(CudaBackend::close);
  }

  /** The types take turns: all blocks decode alike, and KernelParityTest has both for the least. */
  @ParameterizedTest
  @MethodSource("assay.cuda.EveryKernel#tiledFormats")
  void everyKindOfRecord(Format format) {
    FloatType type = EveryKernel.tiledFormats().indexOf(format) % 2 == 0 ? BF16 : F16;
    List<Fit> fits = EveryKernel.fits(format);
    for (Fit fit : fits.subList(1, fits.size())) {
      Product product = Product.of(samples.weights(format, type, fit.n(), 256), type);
      check(fit.entry(), product, Parity.gaussian(samples, product, fit.m()));
    }
  }

  /** Some teams refill both slots of their rings, and the others stop a step sooner. */
  @ParameterizedTest
  @FieldSource("assay.cuda.SmallDevice#FITS")
  void longRowsWithABias(Fit fit) {
    int steps = fit.isLarge() ? 14 : fit.m() > 8 ? 27 : 51;
    Product product =
        Product.of(samples.weights(WHOLE_STEPS, F16, fit.n(), steps * 128), F16)
            .withAlpha(0.5f)
            .withBias(samples.gaussian(F16, Shape.of(fit.m(), fit.n()), 1), 2);
    check(fit.entry(), product, Parity.gaussian(samples, product, fit.m()));
  }

  /** The last blocks lie partly past M, or have a member with no tile at all. */
  @ParameterizedTest
  @CsvSource({"block_32x64, 33, 49", "block_64x96, 127, 81", "block_64x96, 64, 289"})
  void blocksAtTheEdges(String entry, int m, int n) {
    var format = new NBitsFormat(4, 64, ZeroPoints.NONE);
    Product product = Product.of(samples.weights(format, BF16, n, 384), BF16);
    check(entry, product, Parity.gaussian(samples, product, m));
  }

  @ParameterizedTest
  @CsvSource({"one_row_batch, 1, 20", "block_16x32, 13, 20", "block_64x96, 59, 83"})
  void gatheredExpertsWithTheirOwnBiases(String entry, int m, int n) {
    Weights experts = samples.weights(MlxFormat.affine(4, 64), F16, Shape.of(3), n, 640);
    Product product =
        Product.of(experts, F16).withBiasPerMatrix(samples.gaussian(F16, Shape.of(3, n), 1));
    Tensor x = samples.gaussian(F16, Shape.of(2, m, 640), 1);
    Tensor lhs = Tensor.ofIntegers(DType.U32, Shape.of(2), 1, 0);
    Tensor rhs = Tensor.ofIntegers(DType.U32, Shape.of(2), 2, 1);
    check(entry, product, Input.gather(experts, x, lhs, rhs));
  }

  /** Each was the fastest, or within 3% of it, on an H100. */
  @ParameterizedTest
  @CsvSource({
    "1, 4096, 1024, one_row_split, 16",
    "1, 4096, 4096, one_row, 16",
    "1, 4096, 12288, one_row, 4",
    "16, 4096, 1024, block_8x16, 16",
    "16, 2048, 1536, block_16x16, 8",
    "16, 12288, 4096, block_16x32, 16",
    "32, 4096, 4096, block_32x32, 8",
    "32, 2560, 9728, block_32x96, 8",
    "64, 4096, 4096, block_32x64, 8",
    "64, 4096, 12288, block_64x96, 8"
  })
  void decoderShapesOnAnH100(int m, int k, int n, String entry, int warps) {
    Route.Tiled route =
        route(new Signature(WHOLE_STEPS, F16, 1, n, k), Workload.ofRows(m), DeviceLimits.H100);
    assertThat(route.entry()).isEqualTo(entry);
    assertThat(route.block().count()).isEqualTo(32L * warps);
  }

  @ParameterizedTest
  @CsvSource({"F16, 9728, 5", "F16, 12288, 6", "F32, 12288, 6"})
  void blocksThatStartEarlyFindRoomOnlyForTheirShare(FloatType type, int n, int share) {
    var signature = new Signature(WHOLE_STEPS, type, 1, n, 4096);
    int room = DeviceLimits.H100.maxSharedBytes();
    // A block has static shared memory too.
    assertThat(
            room / (route(signature, Workload.ofRows(1), DeviceLimits.H100).sharedBytes() + 1280))
        .isEqualTo(share);
    var ampere = new DeviceLimits("sm_80", 80, 132, room);
    assertThat(route(signature, Workload.ofRows(1), ampere).sharedBytes()).isZero();
  }

  @ParameterizedTest
  @CsvSource({"16, 12288, 2048", "32, 4096, 2048", "64, 4096, 8064"})
  void ringsFitInTheSharedMemoryOfASmallGpu(int m, int k, int n) {
    var signature = new Signature(WHOLE_STEPS, F16, 1, n, k);
    var small = new DeviceLimits("sm_86", 86, 84, 99 * 1024);
    var roomy = new DeviceLimits("roomy", 86, 84, 227 * 1024);
    assertThat(route(signature, Workload.ofRows(m), roomy).sharedBytes())
        .isGreaterThan(small.maxSharedBytes());
    assertThat(route(signature, Workload.ofRows(m), small).sharedBytes())
        .isLessThanOrEqualTo(small.maxSharedBytes());
  }

  private static void check(String entry, Product product, Input input) {
    DeviceLimits limits = SIMULATED.device().limits();
    assertThat(route(product.signature(), input.workload(), limits).entry()).isEqualTo(entry);
    Parity.check(SIMULATED, ON_GPU, product, input);
  }

  private static Route.Tiled route(Signature signature, Workload workload, DeviceLimits limits) {
    return (Route.Tiled)
        Planner.of(signature, new Machine(limits, () -> false, Shortcuts.ALL))
            .choose(workload, () -> Planner.MAX_CAP)
            .route();
  }
}
