package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With every byte read and written, and so tracked, a launch fits ten times its buffers. */
class HeapTest {
  private static final long BYTES = 8 << 20;
  private static final long JVM_BYTES = 8 << 20;

  @ParameterizedTest
  @ValueSource(ints = {2, 4})
  void anUpdateInPlaceFits(int elementBytes) throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseG1GC",
                "-Xmx" + (10 * BYTES + JVM_BYTES),
                "-cp",
                System.getProperty("java.class.path"),
                HeapTest.class.getName(),
                Integer.toString(elementBytes))
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
  }

  public static void main(String[] args) {
    int size = Integer.parseInt(args[0]);
    var rig = new Rig();
    DeviceBuffer data = rig.device.allocate("data", BYTES);
    var chunk = MemorySegment.ofArray(new byte[1 << 16]);
    for (long offset = 0; offset < BYTES; offset += chunk.byteSize()) {
      data.write(offset, chunk);
    }
    Kernel kernel =
        rig.kernel(
            """
            mad.lo.u32 %%r1, %%b, 256, %%t; mad.wide.u32 %%d0, %%r1, %d, %%out;
            ld.global.u%2$d %%r0, [%%d0]; add.u32 %%r0, %%r0, 1; st.global.u%2$d [%%d0], %%r0;
            """
                .formatted(size, size * Byte.SIZE));
    var arguments = new ArrayList<>(rig.arguments(0));
    arguments.set(0, Argument.pointer(data));
    rig.device.launch(kernel, new Launch(Dim3.of(BYTES / size / 256), Dim3.of(256), 0, arguments));
  }
}
