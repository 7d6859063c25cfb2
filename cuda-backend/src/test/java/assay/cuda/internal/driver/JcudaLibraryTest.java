package assay.cuda.internal.driver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.CannotCheckException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class JcudaLibraryTest {
  /** Without a driver the library is unpacked too, and only then fails to load. */
  static void main() {
    try {
      JcudaLibrary.load();
    } catch (CannotCheckException e) {
      System.out.println(e.getCause());
    }
    System.out.println("temporary files go to " + System.getProperty("java.io.tmpdir") + ".");
  }

  @Test
  void aLibraryThatAnotherProcessIsStillWritingIsLeftAlone(@TempDir Path shared)
      throws IOException, InterruptedException {
    Path halfWritten = Files.createFile(shared.resolve("libJCudaDriver-12.6.0-linux-x86_64.so"));
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Djava.io.tmpdir=" + shared,
                "-cp",
                System.getProperty("java.class.path"),
                JcudaLibraryTest.class.getName())
            .redirectErrorStream(true)
            .start();
    String said = new String(child.getInputStream().readAllBytes(), UTF_8);

    assertThat(child.waitFor()).as(said).isZero();
    assertThat(said)
        .doesNotContain(halfWritten.toString())
        .contains("temporary files go to " + shared + ".");
    assertThat(shared.toFile().listFiles()).containsExactly(halfWritten.toFile());
  }
}
