package assay.golden.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import assay.golden.Verdict;
import assay.reference.KernelFaultException;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.simulator.Simulator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The fuzzer on a device that, like a GPU, says nothing about what a kernel does inside a buffer.
 */
class GuardZoneTest {

  private static final String SCALAR_JSON =
      """
      {"ptx": "k.ptx", "computes": {"format": "dense", "dtype": "f32"}, "requires": "K == 1 && N == 1",
       "launches": [{"entry": "prepare", "once": true, "grid": 1, "block": 1, "args": ["weight"]},
                    {"entry": "multiply", "grid": 1, "block": 1, "args": ["x", "weight", "y"]}]}
      """;
  private static final String STORE = "st.global.f32 [a], v";

  @TempDir Path folder;

  private record PlainDevice(Device inner) implements Device {
    @Override
    public DeviceLimits limits() {
      return inner.limits();
    }

    @Override
    public DeviceBuffer allocate(String name, long bytes) {
      return inner.allocate(name, bytes);
    }

    @Override
    public PtxModule load(String name, String ptx) {
      return inner.load(name, ptx);
    }

    @Override
    public void launch(Kernel kernel, Launch launch) {
      try {
        inner.launch(kernel, launch);
      } catch (KernelFaultException e) {
        throw new KernelFaultException("CUDA_ERROR_ILLEGAL_ADDRESS", e);
      }
    }

    @Override
    public void synchronize() {
      inner.synchronize();
    }

    @Override
    public double time(Runnable launches) {
      return inner.time(launches);
    }

    @Override
    public void close() {
      inner.close();
    }
  }

  private static FuzzReport fuzz(String kernel) {
    return fuzz(Path.of(System.getProperty("assay.root"), "zoo", kernel));
  }

  /** y = x · weight at M = K = N = 1, after a launch that prepares the weight. */
  private FuzzReport fuzzScalar(int weightOffset, String store) throws IOException {
    String ptx =
        """
        .version 8.0
        .target sm_80
        .address_size 64
        .visible .entry prepare(.param .u64 w) {
          .reg .b64 a; .reg .f32 v;
          ld.param.u64 a, [w]; ld.global.f32 v, [a]; st.global.f32 [a+%s], v;
          ret;
        }
        .visible .entry multiply(.param .u64 x, .param .u64 w, .param .u64 y) {
          .reg .b64 a; .reg .f32 u, v; .reg .pred number;
          ld.param.u64 a, [x]; ld.global.f32 u, [a];
          ld.param.u64 a, [w]; ld.global.f32 v, [a];
          mul.rn.f32 v, u, v; setp.eq.f32 number, v, v;
          ld.param.u64 a, [y]; %s;
          ret;
        }
        """
            .formatted(weightOffset, store);
    Files.writeString(folder.resolve("k.ptx"), ptx);
    return fuzz(Files.writeString(folder.resolve("kernel.json"), SCALAR_JSON));
  }

  private static FuzzReport fuzz(Path file) {
    try (Fuzzer fuzzer = Fuzzer.ofKernel(file, () -> new PlainDevice(new Simulator(1)))) {
      return fuzzer.run(fuzzer.claim().withLimits(1, 600, 9), FuzzOptions.ofCases(60), _ -> {});
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"vector-bf16", "strided", "split-atomics"})
  void soundKernelsPass(String name) {
    assertThat(fuzz("sound/" + name).verdict()).isEqualTo(Verdict.PASS);
  }

  @ParameterizedTest
  @CsvSource({
    "store-overrun, out-of-bounds, byte 2 of 'y'",
    "k-tail-overrun, wrong-result, is NaN",
    "n-tail-unwritten, unwritten-output, n = 4",
    "gap-overwritten, out-of-bounds, 'y'",
    "base-assumed-aligned, crash, ILLEGAL_ADDRESS"
  })
  void guardsAndPoisonShowFaults(String name, String kind, String message) {
    Failure failure = fuzz("faulty/" + name).failures().getFirst();
    assertThat(failure.kind()).isEqualTo(kind);
    assertThat(failure.message()).contains(message);
  }

  @Test
  void anOutputMustBeWrittenEvenWhereANanIsExpected() throws IOException {
    assertThat(fuzzScalar(0, "@number " + STORE).reason()).isEqualTo("unwritten-output");
    assertThat(fuzzScalar(0, "@!number mov.f32 v, 0fFFFFFFFF; " + STORE).verdict())
        .isEqualTo(Verdict.PASS);
  }

  @Test
  void aLaunchThatMayChangeTheWeightsMayNotWriteBesideThem() throws IOException {
    assertThat(fuzzScalar(4, STORE).toString()).contains("out-of-bounds", "byte 4 of 'weight'");
  }
}
