package assay.cuda.internal.tune;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class SharedTuningFileTest {
  private static final int SHAPES = 40;

  /** Loads the file, waits for the end of stdin, and then saves after each shape. */
  public static void main(String[] args) throws IOException {
    Path file = Path.of(args[0]);
    var cache = new CapCache();
    cache.load(file);
    System.out.println("loaded");
    System.in.readAllBytes();
    for (int i = 0; i < SHAPES; i++) {
      cache.getOrSearch(args[1] + i, () -> 7);
      cache.save(file);
    }
  }

  @Test
  @Timeout(120)
  void twoProcessesKeepEachOthersEntries(@TempDir Path folder)
      throws IOException, InterruptedException {
    Path file = folder.resolve("new/caps.txt");
    var processes = new ArrayList<Process>();
    for (String name : List.of("a", "b")) {
      processes.add(
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-cp",
                  System.getProperty("java.class.path"),
                  getClass().getName(),
                  file.toString(),
                  name)
              .start());
      assertThat(processes.getLast().inputReader().readLine()).isEqualTo("loaded");
    }
    for (Process process : processes) {
      process.getOutputStream().close();
    }
    for (Process process : processes) {
      assertThat(process.waitFor()).isZero();
    }
    assertThat(Files.readAllLines(file)).hasSize(1 + 2 * SHAPES).contains("7\ta0", "7\tb0");
  }
}
