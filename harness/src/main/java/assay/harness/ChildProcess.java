package assay.harness;

import assay.reference.support.Cleanup;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A process that ends, with all that it started, when this is closed or the JVM ends in any way.
 *
 * <p>It leads a process group of its own, where there is a {@code setsid}. A second process, the
 * guard, kills that group once its input closes, which the system does even for a killed JVM.
 */
public final class ChildProcess implements AutoCloseable {
  private static final String GUARD = "read -r _; kill -s KILL -- -$0";
  private static final int PATIENCE_SECONDS = 2;

  private final Cleanup cleanup = new Cleanup(this::kill);
  private @Nullable Process process;
  private @Nullable Process guard;

  private ChildProcess() {}

  public static ChildProcess start(ProcessBuilder builder) throws IOException {
    var child = new ChildProcess();
    try {
      return child.cleanup.acquire(() -> child.launch(builder));
    } catch (IOException e) {
      child.close();
      throw e;
    }
  }

  public static boolean isOnPath(String program) {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(Objects.requireNonNullElse(System.getenv("PATH"), ""))
        .anyMatch(folder -> Files.isExecutable(Path.of(folder, program)));
  }

  private ChildProcess launch(ProcessBuilder builder) throws IOException {
    if (!isOnPath("setsid")) {
      process = builder.start();
      return this;
    }
    var command = new ArrayList<>(List.of("setsid"));
    command.addAll(builder.command());
    process = builder.command(command).start();
    guard =
        new ProcessBuilder("setsid", "sh", "-c", GUARD, Long.toString(process.pid()))
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    return this;
  }

  public Process process() {
    return Objects.requireNonNull(process);
  }

  private void kill() {
    if (process == null) {
      return;
    }
    // Descendants may have left the group.
    List<ProcessHandle> descendants = process.descendants().toList();
    process.toHandle().destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    try {
      if (guard != null) {
        guard.getOutputStream().close();
        guard.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS);
      }
      process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (IOException _) {
      // The guard has gone already.
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
