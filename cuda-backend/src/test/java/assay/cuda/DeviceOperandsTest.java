package assay.cuda;

import static assay.cuda.CudaBackendTest.download;
import static assay.cuda.CudaBackendTest.upload;
import static assay.cuda.EveryKernel.NF4;
import static assay.cuda.EveryKernel.WHOLE_STEPS;
import static assay.cuda.SmallDevice.SWEEP_K;
import static assay.reference.FloatType.F16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import assay.cuda.SmallDevice.Fit;
import assay.golden.Samples;
import assay.reference.DType;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.CheckingDevice;
import assay.reference.device.DeviceBuffer;
import assay.reference.format.AwqFormat;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Calls whose x and indices the kernel ahead is still writing, so that no host can check them. */
class DeviceOperandsTest {
  private static final SmallParity SMALL = new SmallParity(90);
  private static final CheckingDevice DEVICE =
      (CheckingDevice) ((SmallDevice) SMALL.simulated().device()).device();

  private final Samples samples = new Samples(8);

  @AfterAll
  static void close() {
    SMALL.close();
  }

  static Stream<Arguments> plainCalls() {
    Fit wide = SmallDevice.SWEEPS.getFirst();
    return Stream.of(
        arguments(wide, GgufFormat.Q4_K, SWEEP_K),
        arguments(wide, WHOLE_STEPS, SWEEP_K),
        arguments(wide, NF4, SWEEP_K),
        arguments(SmallDevice.PAIRS.getFirst(), WHOLE_STEPS, 256));
  }

  @ParameterizedTest
  @MethodSource("plainCalls")
  void xIsNotReadTooSoon(Fit fit, Format format, int k) {
    Product product = Product.of(samples.weights(format, F16, fit.n(), k), F16);
    Tensor x = samples.gaussian(F16, Shape.of(fit.m(), k), 1);
    int outputs = fit.m() * fit.n();
    try (CudaProduct prepared = SMALL.simulated().prepare(product);
        DeviceBuffer input = upload(DEVICE, x);
        DeviceBuffer y = DEVICE.allocate("y", F16.dtype().bytes(outputs))) {
      DeviceCall call = DeviceCall.of(input.address(), y.address(), fit.m());
      SMALL.requireEntry(fit.entry(), product, call.workload());
      DEVICE.assumeLaunchAhead(List.of(input, y));
      prepared.enqueue(call, 0);

      assertThat(download(y, outputs)).containsExactly(prepared.multiply(x).toFloats());
    }
  }

  static Stream<Arguments> gathers() {
    return Stream.of(
        arguments(new Fit("sweep_batch", 1, 8), GgufFormat.Q4_K),
        arguments(new Fit("sweep_4x16", 3, 8), GgufFormat.Q4_K),
        arguments(new Fit("pair_64x64", 35, 24), new AwqFormat(128)));
  }

  @ParameterizedTest
  @MethodSource("gathers")
  void indicesAreNotReadTooSoonAndAStrayOneGivesNaN(Fit fit, Format format) {
    Product product = Product.of(samples.weights(format, F16, Shape.of(2), fit.n(), 256), F16);
    Tensor x = samples.gaussian(F16, Shape.of(fit.m(), 256), 1);
    int each = fit.m() * fit.n();
    try (CudaProduct prepared = SMALL.simulated().prepare(product);
        DeviceBuffer input = upload(DEVICE, x);
        DeviceBuffer rhs = upload(DEVICE, Tensor.ofIntegers(DType.I32, Shape.of(2), -1, 1));
        DeviceBuffer y = DEVICE.allocate("y", F16.dtype().bytes(2L * each))) {
      DeviceCall call =
          DeviceCall.of(input.address(), y.address(), fit.m()).gather(2, 1, 0, rhs.address());
      SMALL.requireEntry(fit.entry(), product, call.workload());
      DEVICE.assumeLaunchAhead(List.of(input, rhs, y));
      prepared.enqueue(call, 0);

      float[] actual = download(y, 2 * each);
      assertThat(IntStream.range(0, each)).allMatch(i -> Float.isNaN(actual[i]));
      assertThat(Arrays.copyOfRange(actual, each, 2 * each))
          .containsExactly(Arrays.copyOfRange(prepared.multiply(x).toFloats(), each, 2 * each));
    }
  }
}
