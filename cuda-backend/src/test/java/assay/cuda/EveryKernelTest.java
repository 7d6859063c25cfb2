package assay.cuda;

import static org.assertj.core.api.Assertions.assertThat;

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
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class EveryKernelTest {
  @Test
  void onlyTheKernelBehindCublasNeedsAGpuToBeReached() throws IOException {
    var entries = new TreeSet<String>();
    for (Path ptx : PtxTest.list(PtxTest.PTX, ".ptx")) {
      Pattern.compile("\\.entry (\\w+)")
          .matcher(Files.readString(ptx))
          .results()
          .forEach(entry -> entries.add(ptx.getFileName() + " " + entry.group(1)));
    }
    new EveryKernel(() -> new Tally(new Simulator().withPtxas(null), entries)).launch();
    assertThat(entries).containsExactly("finish.ptx finish_sums");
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
