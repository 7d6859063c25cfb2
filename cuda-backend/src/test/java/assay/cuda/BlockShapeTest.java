package assay.cuda;

import static assay.cuda.EveryKernel.WHOLE_STEPS;
import static assay.cuda.SmallParity.route;
import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static org.assertj.core.api.Assertions.assertThat;

import assay.cuda.SmallDevice.Fit;
import assay.cuda.internal.plan.Route;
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
import assay.reference.format.AwqFormat;
import assay.reference.format.Format;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsFormat.ZeroPoints;
import assay.reference.format.Weights;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each shape of block that the tensor-core kernels come in, and which one dispatch takes. */
@Tag("sweep")
class BlockShapeTest {
  private static final SmallParity HOPPER = new SmallParity(90);
  private static final SmallParity AMPERE = new SmallParity(80);

  private final Samples samples = new Samples(4);

  @AfterAll
  static void close() {
    HOPPER.close();
    AMPERE.close();
  }

  /** The types take turns: all blocks decode alike, and KernelParityTest has both for the least. */
  @ParameterizedTest
  @MethodSource("assay.cuda.EveryKernel#tiledFormats")
  void everyKindOfRecord(Format format) {
    FloatType type = EveryKernel.tiledFormats().indexOf(format) % 2 == 0 ? BF16 : F16;
    List<Fit> fits = EveryKernel.fits(format);
    for (Fit fit : fits.subList(1, fits.size())) {
      Product product = Product.of(samples.weights(format, type, fit.n(), 256), type);
      (format.equals(WHOLE_STEPS) ? AMPERE : HOPPER)
          .check(fit.entry(), product, Parity.gaussian(samples, product, fit.m()));
    }
  }

  /** Some teams refill both slots of their rings, and the others stop a step sooner. */
  @ParameterizedTest
  @FieldSource("assay.cuda.SmallDevice#WHOLE_STEP_FITS")
  void longRowsWithABias(Fit fit) {
    int steps = fit.isLarge() ? 14 : fit.m() > 8 ? 27 : 51;
    Product product =
        Product.of(samples.weights(WHOLE_STEPS, F16, fit.n(), steps * 128), F16)
            .withAlpha(0.5f)
            .withBias(samples.gaussian(F16, Shape.of(fit.m(), fit.n()), 1), 2);
    AMPERE.check(fit.entry(), product, Parity.gaussian(samples, product, fit.m()));
  }

  /** The teams refill their rings, and stop at different steps. */
  @ParameterizedTest
  @FieldSource("assay.cuda.SmallDevice#PAIRS")
  void pairsOfBlocksWithABias(Fit fit) {
    FloatType type = fit.isLarge() ? F16 : BF16;
    Product product =
        Product.of(
                samples.weights(WHOLE_STEPS, type, fit.n(), (fit.isLarge() ? 11 : 21) * 128), type)
            .withAlpha(0.5f)
            .withBias(samples.gaussian(type, Shape.of(fit.m(), fit.n()), 1), 2);
    HOPPER.check(fit.entry(), product, Parity.gaussian(samples, product, fit.m()));
  }

  @Test
  void pairsBelowTheFirstTakeTheirOwnRowsOfTheBias() {
    Product product =
        Product.of(samples.weights(WHOLE_STEPS, F16, 17, 128), F16)
            .withBias(samples.gaussian(F16, Shape.of(70, 17), 1));
    HOPPER.check("pair_64x64", product, Parity.gaussian(samples, product, 70));
  }

  /** With one step, a block of each pair has nothing to add. */
  @ParameterizedTest
  @CsvSource({"pair_64x64, 128, 1, 1", "pair_64x64, 65, 17, 3", "pair_64x192, 40, 130, 1"})
  void pairsWithFewStepsAndNoZeroPoints(String entry, int m, int n, int steps) {
    var format = new NBitsFormat(4, 128, ZeroPoints.NONE);
    Product product = Product.of(samples.weights(format, F16, n, steps * 128), F16);
    HOPPER.check(entry, product, Parity.gaussian(samples, product, m));
  }

  /** The last blocks lie partly past M, or have a member with no tile at all. */
  @ParameterizedTest
  @CsvSource({"block_32x64, 33, 49", "block_64x96, 127, 81", "block_64x96, 64, 289"})
  void blocksAtTheEdges(String entry, int m, int n) {
    var format = new NBitsFormat(4, 64, ZeroPoints.NONE);
    Product product = Product.of(samples.weights(format, BF16, n, 384), BF16);
    HOPPER.check(entry, product, Parity.gaussian(samples, product, m));
  }

  @ParameterizedTest
  @CsvSource({
    "one_row_batch, 1, 20",
    "block_16x32, 13, 20",
    "block_64x96, 59, 83",
    "pair_64x64, 35, 24"
  })
  void gatheredExpertsWithTheirOwnBiases(String entry, int m, int n) {
    Format format = entry.startsWith("pair") ? new AwqFormat(128) : MlxFormat.affine(4, 64);
    Weights experts = samples.weights(format, F16, Shape.of(3), n, 640);
    Product product =
        Product.of(experts, F16).withBiasPerMatrix(samples.gaussian(F16, Shape.of(3, n), 1));
    Tensor x = samples.gaussian(F16, Shape.of(2, m, 640), 1);
    Tensor lhs = Tensor.ofIntegers(DType.U32, Shape.of(2), 1, 0);
    Tensor rhs = Tensor.ofIntegers(DType.U32, Shape.of(2), 2, 1);
    HOPPER.check(entry, product, Input.gather(experts, x, lhs, rhs));
  }

  /** Each was the fastest, or within 3% of it, on an H100 or an H200. */
  @ParameterizedTest
  @CsvSource({
    "1, 4096, 1024, one_row_split, 16",
    "1, 1024, 3072, one_row, 8",
    "1, 4096, 4096, sweep_1x32, 32",
    "1, 2560, 9728, sweep_1x80, 20",
    "1, 1536, 12288, sweep_1x48, 12",
    "1, 4096, 12288, sweep_1x96, 16",
    "16, 4096, 1024, block_8x16, 16",
    "16, 2048, 1536, block_16x16, 8",
    "16, 12288, 4096, block_16x32, 16",
    "32, 4096, 4096, block_32x32, 8",
    "16, 2560, 9728, block_16x80, 20",
    "16, 4096, 12288, block_16x96, 12",
    "32, 2560, 9728, block_32x96, 12",
    "64, 2048, 1536, block_32x32, 8",
    "64, 4096, 4096, pair_64x64, 8",
    "64, 4096, 12288, pair_64x192, 12"
  })
  void decoderShapesOnHopper(int m, int k, int n, String entry, int warps) {
    Route.Tiled route =
        route(new Signature(WHOLE_STEPS, F16, 1, n, k), Workload.ofRows(m), DeviceLimits.H100);
    assertThat(route.entry()).isEqualTo(entry);
    assertThat(route.block().count()).isEqualTo(32L * warps);
  }

  @ParameterizedTest
  @CsvSource({"F16, 9728, 5", "F16, 12288, 6", "F32, 12288, 6"})
  void blocksThatStartEarlyFindRoomOnlyForTheirShare(FloatType type, int n, int share) {
    var signature = new Signature(new NBitsFormat(4, 32, ZeroPoints.PACKED), type, 1, n, 4096);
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
}
