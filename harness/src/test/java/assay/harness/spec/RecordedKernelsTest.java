package assay.harness.spec;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.files.Safetensors;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Kernel;
import assay.reference.device.RunOptions;
import assay.simulator.Simulator;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Kernels from nvcc and Triton give the bits that an H100 gave, and raise nothing. */
class RecordedKernelsTest {
  @TestFactory
  Stream<DynamicTest> everyRecordingIsReproduced() throws IOException {
    String root = System.getProperty("assay.conformance", "");
    assumeTrue(!root.isEmpty(), "skipped: set -Dassay.conformance to the conformance data");
    try (Stream<Path> plain = Files.list(Path.of(root, "ptx"));
        Stream<Path> hopper = Files.list(Path.of(root, "hopper"))) {
      List<Path> folders =
          Stream.concat(plain, hopper).filter(Files::isDirectory).sorted().toList();
      assertThat(folders).isNotEmpty();
      return folders.stream()
          .map(
              folder ->
                  DynamicTest.dynamicTest(folder.getFileName().toString(), () -> replay(folder)));
    }
  }

  private static void replay(Path folder) {
    KernelFile file = KernelFile.read(folder);
    for (RunOptions.Order order : RunOptions.Order.values()) {
      try (var device = new Simulator(2);
          var input = Safetensors.open(folder.resolve("input.safetensors"));
          var recorded = Safetensors.open(folder.resolve("h100.safetensors"))) {
        var buffers = new HashMap<String, DeviceBuffer>();
        input
            .tensors()
            .forEach(
                (name, tensor) -> {
                  buffers.put(name, device.allocate(name, tensor.data().byteSize()));
                  buffers.get(name).write(0, tensor.data());
                });
        Kernel kernel = device.load("kernel.ptx", file.ptx()).kernel(file.entry());
        device
            .run(kernel, file.launch(0, 0, 0, buffers), RunOptions.DEFAULT.withOrder(order, 1))
            .throwIfFaulty();
        // A tensor map's bytes are opaque.
        input
            .tensors()
            .forEach(
                (name, before) -> {
                  if (name.equals("scratch") && file.ptx().contains("tensormap")) {
                    return;
                  }
                  byte[] after = new byte[(int) before.data().byteSize()];
                  buffers.get(name).read(0, MemorySegment.ofArray(after));
                  assertThat(after)
                      .as(name)
                      .isEqualTo(
                          recorded.tensors().getOrDefault(name, before).data().toArray(JAVA_BYTE));
                });
      }
    }
  }
}
