package assay.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import assay.golden.Samples;
import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Signature;
import assay.reference.Tensor;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.reference.format.Weights;
import assay.simulator.Simulator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class EveryKernelTest {
  @Test
  void onlyTheKernelBehindCublasNeedsAGpuToBeReached() throws IOException {
    Set<String> entries = entries();
    new EveryKernel(() -> new Tally(new Simulator().withPtxas(null), entries)).launch();
    assertThat(entries).containsExactly("finish.ptx finish_sums");
  }

  @Test
  void theFuzzersExamplesReachEveryShapeOfBlock() throws IOException {
    Set<String> entries = entries();
    var samples = new Samples(1);
    List<Backend.Example> examples = Parity.SIMULATED.examples();
    var options = new BackendOptions(1, examples.getFirst().settings());
    try (var backend = new CudaBackend("sim", new Tally(new Simulator(), entries), options)) {
      for (Backend.Example example : examples) {
        assertThat(example.settings())
            .isIn(backend.forcingSettings())
            .isEqualTo(options.settings());
        Signature s = example.signature();
        Shape stack = s.matrices() > 1 ? Shape.of(s.matrices()) : Shape.SCALAR;
        Weights weights = samples.weights(s.format(), s.type(), stack, s.n(), s.k());
        Tensor x = samples.gaussian(s.type(), stack.append(example.workload().rows(), s.k()), 1);
        try (CudaProduct prepared = backend.prepare(Product.of(weights, s.type()))) {
          prepared.multiply(Input.of(weights, x));
        }
      }
    }
    assertThat(entries)
        .filteredOn(entry -> entry.matches("(int|affine|mx|nv|bytes|fma|dense_gemm|dense_fma).*"))
        .filteredOn(entry -> !entry.endsWith(" dequantize"))
        // These need scales of another type than x, and a batch of formats that do not stack.
        .filteredOn(entry -> !entry.matches("fma_integer[56].ptx one_row_b?f16"))
        .filteredOn(entry -> !entry.matches("int.g16_b?f16.ptx one_row_batch"))
        .as("Hopper has pairs in place of these")
        .containsExactly("int4g128_bf16.ptx block_64x96", "int4g128_f16.ptx block_64x96");
  }

  private static Set<String> entries() throws IOException {
    var entries = new TreeSet<String>();
    for (Path ptx : PtxTest.list(PtxTest.PTX, ".ptx")) {
      Pattern.compile("\\.entry (\\w+)")
          .matcher(Files.readString(ptx))
          .results()
          .forEach(entry -> entries.add(ptx.getFileName() + " " + entry.group(1)));
    }
    return entries;
  }

  /** Strikes each kernel that is launched off the list, and runs none. */
  private record Tally(Device memory, Set<String> left) implements Device {
    @Override
    public DeviceLimits limits() {
      return memory.limits();
    }

    @Override
    public DeviceBuffer allocate(String name, long bytes) {
      return memory.allocate(name, bytes);
    }

    @Override
    public PtxModule load(String name, String ptx) {
      return new PtxModule() {
        @Override
        public Kernel kernel(String entry) {
          return () -> name + " " + entry;
        }

        @Override
        public void close() {}
      };
    }

    @Override
    public void launch(Kernel kernel, Launch launch) {
      left.remove(kernel.name());
    }

    @Override
    public void synchronize() {}

    @Override
    public double time(Runnable launches) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void close() {
      memory.close();
    }
  }
}
