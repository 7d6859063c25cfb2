package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.files.io.OutputFile;
import assay.harness.ChildProcess;
import assay.reference.FloatType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However a run ends, it leaves no half-written file and no process. */
@EnabledOnOs(OS.LINUX)
@Timeout(120)
class EndingTest {
  private static final List<String> QUICK_START = List.of("-XX:TieredStopAtLevel=1");

  @TempDir Path folder;

  /** Starts to replace a file, and never finishes. */
  public static void main(String[] args) {
    OutputFile.write(
        Path.of(args[0]),
        out -> {
          out.write(new byte[100_000]);
          System.out.println("writing");
          while (true) {
            LockSupport.park();
          }
        });
  }

  /** The JVM treats SIGTERM as it does Ctrl-C, which a build in the background cannot receive. */
  @Test
  void anInterruptedWriteLeavesTheOldFile() throws IOException, InterruptedException {
    Path file = Files.writeString(folder.resolve("y"), "old");
    Process writer =
        new ProcessBuilder(Outcome.javaCommand(EndingTest.class, QUICK_START, file)).start();
    assertThat(writer.inputReader().readLine()).isEqualTo("writing");
    assertThat(folder.toFile().list()).hasSize(2);
    writer.destroy();
    writer.waitFor();
    assertThat(folder.toFile().list()).containsExactly("y");
    assertThat(file).hasContent("old");
  }

  @Test
  void aDiskThatFillsLeavesTheOldFile() throws IOException, InterruptedException {
    Path stored =
        StoredCase.write(folder.resolve("case"), StoredCase.DENSE, FloatType.F16, 8, 1, 8192)
            .file();
    Path file = Files.createDirectory(folder.resolve("out")).resolve("y.npy");
    Files.writeString(file, "old");
    Outcome outcome = inShell("ulimit -f 64; exec \"$@\"", "run", stored, "--out", file);
    assertThat(outcome.expect(2).err()).contains("cannot write " + file + ": File too large");
    assertThat(file.getParent().toFile().list()).containsExactly("y.npy");
    assertThat(file).hasContent("old");
  }

  @Test
  void resultsThatStdoutLostAreNoPass() throws IOException, InterruptedException {
    inShell("exec \"$@\" >/dev/full", "inspect", Checkout.SAMPLES.resolve("tiny.gguf"), "--json")
        .expectRefusal(2, "cannot write to stdout: No space left");
  }

  @Test
  void whatAWorkerLeftBehindEndsWithTheRun() throws IOException, InterruptedException {
    Outcome.of(fuzz("while read call; do echo '{\"status\": \"unsupported\"}'; done")).expect(3);
    awaitTheEndOfTheWorker();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBusyWorkerEndsWhenAssayIsStopped(boolean killed) throws IOException, InterruptedException {
    Path busy = folder.resolve("busy");
    Object[] words = fuzz("trap '' HUP INT TERM; read call; touch '" + busy + "'; sleep 300");
    var options = List.of("-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + folder);
    Process assay = new ProcessBuilder(Outcome.javaCommand(Main.class, options, words)).start();
    while (!Files.exists(busy) && assay.isAlive()) {
      Thread.sleep(20);
    }
    assertThat(busy).exists();
    if (killed) {
      assay.destroyForcibly();
    } else {
      assay.destroy();
    }
    assay.waitFor();
    awaitTheEndOfTheWorker();
    assertThat(folder.resolve("failures")).as("a crash that Assay caused").doesNotExist();
  }

  /** The worker first starts a process that is no longer its child, and notes both ids. */
  private Object[] fuzz(String worker) {
    assumeTrue(ChildProcess.isOnPath("setsid"), "there is no setsid");
    String start =
        "(sleep 300 >/dev/null 2>&1 & echo $$ $! >'%s'); echo '{\"protocol\": 1}'; "
            .formatted(folder.resolve("ids"));
    return new Object[] {
      "fuzz",
      "--worker=" + start + worker,
      "--format=dense",
      "--dtype=f16",
      "--cases=2",
      "--out=" + folder.resolve("failures")
    };
  }

  /** A process that nobody has reaped yet counts as alive, but has no command. */
  private void awaitTheEndOfTheWorker() throws IOException, InterruptedException {
    for (String id : Files.readString(folder.resolve("ids")).strip().split(" ", -1)) {
      while (ProcessHandle.of(Long.parseLong(id)).flatMap(p -> p.info().command()).isPresent()) {
        Thread.sleep(20);
      }
    }
  }

  private Outcome inShell(String script, Object... words) throws IOException, InterruptedException {
    var command = new ArrayList<>(List.of("env", "LC_ALL=C", "sh", "-c", script, "sh"));
    command.addAll(Outcome.javaCommand(Main.class, QUICK_START, words));
    return Outcome.ofCommand(folder, command);
  }
}
