package assay.cuda;

import static assay.reference.FloatType.F16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.Settings;
import assay.golden.Samples;
import assay.reference.BackendOptions;
import assay.reference.Backends;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.format.CtIntFormat;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.Weights;
import assay.simulator.Simulator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the backend does around its kernels. */
class CudaBackendTest {
  private static final BackendOptions DEFAULTS = BackendOptions.defaults();
  private static final BackendOptions TUNED = DEFAULTS.with("tune-small-m", "true");

  private final Samples samples = new Samples(2);
  private final Product product =
      Product.of(samples.weights(MlxFormat.affine(4, 32), F16, 8, 32), F16)
          .withBias(samples.gaussian(F16, Shape.of(8), 1));

  @Test
  void modulesLoadOnceAndOnFirstUse() {
    var device = new WatchedDevice("Ampere", 80);
    try (var backend = new CudaBackend("sim", device, DEFAULTS)) {
      assertThat(device.loaded).isEmpty();
      Parity.run(backend, product, Parity.gaussian(samples, product, 1));
      Parity.run(backend, product, Parity.gaussian(samples, product, 2));
      assertThat(device.loaded).containsExactly("affine4_f16.ptx");
    }
  }

  @Test
  void nothingLeaksWhereverMemoryRunsOut() {
    Input input = Parity.gaussian(samples, product, 1);
    var device = new WatchedDevice("small", 90);
    try (var backend = new CudaBackend("sim", device, DEFAULTS)) {
      Parity.run(backend, product, input);
      assertThat(device.open).isEmpty();
      for (int limit = device.allocations - 1; limit >= 0; limit--) {
        device.allocations = 0;
        device.allocationLimit = limit;
        assertThatThrownBy(() -> Parity.run(backend, product, input))
            .isInstanceOf(CannotCheckException.class);
        assertThat(device.open).isEmpty();
      }
    }
  }

  @Test
  void aWarmCallOnTheDeviceAllocatesNothing() {
    var device = new WatchedDevice("warm", 90);
    try (var backend = new CudaBackend("sim", device, DEFAULTS.with("small-m-cap", "1"));
        CudaProduct prepared = backend.prepare(product)) {
      Input input = Parity.gaussian(samples, product, 2);
      Tensor expected = prepared.multiply(input);
      DeviceBuffer x = upload(device, input.x());
      DeviceBuffer y = device.allocate("y", expected.data().byteSize());
      device.allocationLimit = 0;
      prepared.enqueue(DeviceCall.of(x.address(), y.address(), 2), 0);
      assertThat(download(y, 16)).containsExactly(expected.toFloats());
    }
  }

  /** One format for each way in which a kernel comes by its matrices. */
  static Stream<Format> stacks() {
    return Stream.of(
        MlxFormat.affine(4, 32),
        GgufFormat.Q5_0,
        new CtIntFormat(4, 16, false, true),
        new DenseFormat(F16, Layout.NK));
  }

  @ParameterizedTest
  @MethodSource("stacks")
  void anIndexOutOfRangeOnTheDeviceGivesNaN(Format format) {
    Weights experts = samples.weights(format, F16, Shape.of(3), 8, 32);
    Device device = Parity.SIMULATED.device();
    try (CudaProduct prepared = Parity.SIMULATED.prepare(Product.of(experts, F16))) {
      Tensor x = samples.gaussian(F16, Shape.of(1, 32), 1);
      DeviceBuffer y = device.allocate("y", 32);
      DeviceBuffer rhs = upload(device, Tensor.ofIntegers(DType.I32, Shape.of(2), 3, 2));
      DeviceCall call = DeviceCall.of(upload(device, x).address(), y.address(), 1);
      prepared.enqueue(call.gather(2, 1, 0, rhs.address()), 0);
      float[] actual = download(y, 16);
      float[] all = prepared.multiply(x).toFloats();
      assertThat(IntStream.range(0, 8)).allMatch(i -> Float.isNaN(actual[i]));
      assertThat(Arrays.copyOfRange(actual, 8, 16))
          .containsExactly(Arrays.copyOfRange(all, 16, 24));
      DeviceBuffer lhs = upload(device, Tensor.ofIntegers(DType.I32, Shape.of(1), 1));
      prepared.enqueue(call.gather(1, 1, lhs.address(), rhs.address() + Integer.BYTES), 0);
      float[] strayX = download(y, 8);
      assertThat(IntStream.range(0, 8)).allMatch(i -> Float.isNaN(strayX[i]));
      assertThatThrownBy(() -> prepared.enqueue(call, 0)).hasMessageContaining("need indices");
    }
  }

  /** The fuzzer fails a backend that lists a kernel which no call can reach. */
  @Test
  void kernelsThatAreTurnedOffAreNotListed() {
    try (var general =
        new CudaBackend(
            "sim", new Simulator().withPtxas(null), DEFAULTS.with("fast-path", "false"))) {
      assertThat(general.kernels()).contains("qmv").doesNotContain("qmv_fast", "gather_qmv_fast");
    }
    assertThat(Parity.SIMULATED.kernels()).contains("qmv_fast", "gather_qmv_fast");
  }

  @Test
  void badCallsAndOptionsAreNamed() {
    assertThatThrownBy(() -> DeviceCall.of(258, 512, 1))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("x is at 0x102");
    assertThatThrownBy(() -> Settings.of(DEFAULTS.with("small-m-cap", "0")))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("small-m-cap is '0'");
    assertThatThrownBy(() -> Settings.of(DEFAULTS.with("multiprocessors", "1025")))
        .hasMessage("multiprocessors is '1025', but must be from 1 to 1024");
    assertThatThrownBy(() -> Settings.of(DEFAULTS.with("tune-small-m", "yes")))
        .hasMessageContaining("true or false");
  }

  @Test
  void tuningIsOffByDefaultAndSkipsOneRowAndMany() {
    var device = new WatchedDevice("untuned", 90);
    try (var plain = new CudaBackend("sim", device, DEFAULTS);
        var tuned = new CudaBackend("sim", device, TUNED)) {
      plain.prepare(product).plan(Workload.ofRows(4));
      tuned.prepare(product).plan(Workload.ofRows(1));
      tuned.prepare(product).plan(Workload.ofRows(Planner.MAX_CAP + 1));
      assertThat(device.timedKernels).isEmpty();
    }
  }

  @Test
  void concurrentFirstCallsTuneOnceAndSaveTheCap(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("caps");
    var devices = Stream.generate(() -> new WatchedDevice("shared", 90)).limit(3).toList();
    Input input = Parity.gaussian(samples, product, 3);
    devices.parallelStream()
        .forEach(
            device -> {
              var options = TUNED.with("tuning-file", file.toString());
              try (var backend = new CudaBackend("sim", device, options)) {
                Parity.run(backend, product, input);
                PreparedProduct prepared = backend.prepare(product);
                assertThat(prepared.plan(Workload.ofRows(40)).kernel()).isEqualTo("qmv");
                assertThat(prepared.plan(Workload.ofRows(41)).kernel())
                    .isEqualTo("dequantize_gemm");
              }
            });
    assertThat(devices).filteredOn(device -> !device.timedKernels.isEmpty()).hasSize(1);
    assertThat(Files.readString(file)).contains("\n40\tshared\t");
  }

  @Test
  void withoutAGpuTheReasonIsOneSentence() {
    assumeTrue(Parity.ON_GPU.isEmpty(), "this machine has a GPU");
    assertThatThrownBy(() -> Backends.open("cuda", DEFAULTS))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageMatching("cannot use a GPU: [^\n]+");
  }

  static DeviceBuffer upload(Device device, Tensor tensor) {
    DeviceBuffer buffer = device.allocate("input", tensor.data().byteSize());
    buffer.write(0, tensor.data());
    return buffer;
  }

  static float[] download(DeviceBuffer buffer, int count) {
    Tensor tensor = Tensor.zeros(DType.F16, Shape.of(count));
    buffer.read(0, tensor.data());
    return tensor.toFloats();
  }
}
