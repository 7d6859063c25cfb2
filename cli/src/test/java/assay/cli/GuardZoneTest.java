package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.golden.Verdict;
import assay.golden.fuzz.Failure;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Fuzzer;
import assay.reference.KernelFaultException;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.simulator.Simulator;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The fuzzer on a device that, like a GPU, says nothing about what a kernel does inside a buffer.
 */
class GuardZoneTest {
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
    Path file = Path.of(System.getProperty("assay.root"), "zoo", kernel);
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
}
