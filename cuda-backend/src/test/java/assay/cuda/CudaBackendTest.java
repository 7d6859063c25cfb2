package assay.cuda;

import static assay.reference.FloatType.F16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.golden.Samples;
import assay.reference.BackendOptions;
import assay.reference.Backends;
import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.format.MlxFormat;
import org.junit.jupiter.api.Test;

/** What the backend does around its kernels. */
class CudaBackendTest {
  private static final BackendOptions DEFAULTS = BackendOptions.defaults();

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
      assertThat(device.loaded).containsExactly("quantized_gemm.ptx");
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
  void withoutAGpuTheReasonIsOneSentence() {
    assumeTrue(Parity.ON_GPU.isEmpty(), "this machine has a GPU");
    assertThatThrownBy(() -> Backends.open("cuda", DEFAULTS))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageMatching("cannot use a GPU: [^\n]+");
  }
}
