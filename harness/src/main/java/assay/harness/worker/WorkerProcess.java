package assay.harness.worker;

import assay.harness.ChildProcess;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/** A child process that is spoken to in lines of JSON. */
final class WorkerProcess implements AutoCloseable {
  private static final int LONGEST_LINE = 1 << 20;
  private static final int KEPT_LINES = 12;
  private static final int KEPT_CHARACTERS = 300;
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final ChildProcess child;
  private final Process process;
  private final BlockingQueue<Optional<String>> replies = new LinkedBlockingQueue<>(64);
  private final Deque<String> errors = new ArrayDeque<>();
  private final Thread replyReader;
  private final Thread errorReader;
  private volatile String buriedReply = "";

  WorkerProcess(String command, Consumer<Map<String, String>> environment) {
    var builder = new ProcessBuilder("sh", "-c", command);
    environment.accept(builder.environment());
    try {
      child = ChildProcess.start(builder);
    } catch (IOException e) {
      throw new BadInputException("cannot start the worker: " + e.getMessage(), e);
    }
    process = child.process();
    errorReader =
        Thread.ofPlatform().daemon().start(() -> readLines(process.getErrorStream(), this::keep));
    replyReader =
        Thread.ofPlatform()
            .daemon()
            .start(
                () -> {
                  readLines(process.getInputStream(), this::offer);
                  replies.add(Optional.empty());
                });
  }

  private void offer(String line) {
    // Some runtimes start their output with a byte-order mark.
    if ((line.startsWith("{") || line.startsWith("\uFEFF{")) && replies.remainingCapacity() > 1) {
      replies.add(Optional.of(line));
    } else if (line.contains("{\"status\"") && line.endsWith("}")) {
      buriedReply = line;
    }
  }

  /** A line since the last call that was ignored though it looks like a reply, or "". */
  String buriedReply() {
    return buriedReply;
  }

  private synchronized void keep(String line) {
    errors.add(line.substring(0, Math.min(line.length(), KEPT_CHARACTERS)));
    if (errors.size() > KEPT_LINES) {
      errors.remove();
    }
  }

  private static void readLines(InputStream stream, Consumer<String> lines) {
    var line = new StringBuilder();
    try (var reader = new BufferedReader(new InputStreamReader(stream, StandardCharsets.UTF_8))) {
      for (int c = reader.read(); c >= 0; c = reader.read()) {
        if (c == '\n') {
          lines.accept(line.toString().strip());
          line.setLength(0);
        } else if (line.length() < LONGEST_LINE) {
          line.append((char) c);
        }
      }
    } catch (IOException _) {
      // The process was killed, which ends its output too.
    }
    if (!line.isEmpty()) {
      lines.accept(line.toString().strip());
    }
  }

  void send(String line) {
    buriedReply = "";
    try {
      process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
      process.getOutputStream().flush();
    } catch (IOException _) {
      // It has exited, and the wait for its reply will say how.
    }
  }

  /** Returns nothing if the process has ended. {@code clock} measures the time, in nanoseconds. */
  Optional<String> receive(Duration timeout, LongSupplier clock) throws TimeoutException {
    try {
      long start = clock.getAsLong();
      for (long left = timeout.toNanos();
          left > 0;
          left = timeout.toNanos() - (clock.getAsLong() - start)) {
        Optional<String> line = replies.poll(left, TimeUnit.NANOSECONDS);
        if (line != null) {
          return line;
        }
      }
      throw new TimeoutException();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CannotCheckException("interrupted while waiting for the worker", e);
    }
  }

  /** How the process ended, and the last that it wrote to its standard error. */
  String obituary() {
    boolean ended = awaitExit();
    try {
      errorReader.join(GRACE);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    synchronized (this) {
      return (ended ? "exited with code " + process.exitValue() : "closed its output")
          + errors.stream().map(line -> "\n  " + line).collect(Collectors.joining());
    }
  }

  private boolean awaitExit() {
    try {
      return process.waitFor(GRACE);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  void kill() {
    child.close();
  }

  @Override
  public void close() {
    try {
      process.getOutputStream().close();
    } catch (IOException _) {
      // It has exited already.
    }
    awaitExit();
    kill();
    replyReader.interrupt();
  }
}
