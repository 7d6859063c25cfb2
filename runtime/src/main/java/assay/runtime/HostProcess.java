package assay.runtime;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.reference.CannotCheckException;
import assay.reference.support.Text;
import assay.runtime.internal.link.StandIns;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A process that loads libraries and calls their functions, so that their state starts fresh and
 * their crashes are not Assay's. It ends with the thread that started it, which alone may use it.
 */
public final class HostProcess implements AutoCloseable {
  /** The bytes at {@link #scratch}. */
  public static final int SCRATCH_BYTES = 1 << 20;

  private static final int READ = 0;
  private static final int WRITE = 1;
  private static final int INVOKE = 2;
  private static final int LAZY_AND_GLOBAL = 0x101;
  private static final int LONGEST_ERROR = 1024;
  private static final int KEPT_BYTES = 1 << 14;
  private static final int KEPT_LINES = 8;
  private static final int SIGNALLED = 128;
  private static final Map<Integer, String> SIGNALS =
      Map.of(
          4, "SIGILL", 5, "SIGTRAP", 6, "SIGABRT", 7, "SIGBUS", 8, "SIGFPE", 9, "SIGKILL", 11,
          "SIGSEGV");

  private static @Nullable Path program;

  /** The process has ended in the middle of a request. */
  public static final class Ended extends RuntimeException {
    private static final long serialVersionUID = 1;

    private Ended(String how, IOException cause) {
      super(how, cause);
    }
  }

  private final Process process;
  private final OutputStream orders;
  private final InputStream answers;
  private final Thread listener;
  private final long[] greeting;
  private final Map<String, Long> functions = new HashMap<>();
  private volatile String printed = "";

  /**
   * Starts the process.
   *
   * @param environment adds to this process's own
   * @throws CannotCheckException if the program cannot be built or started
   */
  public HostProcess(Consumer<Map<String, String>> environment) {
    try {
      var builder = new ProcessBuilder(program().toString());
      environment.accept(builder.environment());
      process = builder.start();
    } catch (IOException e) {
      throw new CannotCheckException(
          "cannot start a process for the host code: " + e.getMessage(), e);
    }
    orders = process.getOutputStream();
    answers = process.getInputStream();
    listener = Thread.ofPlatform().daemon().start(this::keepLastPrinted);
    greeting = receive(4);
  }

  private static synchronized Path program() throws IOException {
    if (program == null) {
      Path temporary = Files.createTempDirectory("assay-caller");
      program = StandIns.caller(temporary);
      try (Stream<Path> made = Files.walk(temporary)) {
        made.forEach(path -> path.toFile().deleteOnExit());
      }
    }
    return program;
  }

  private void keepLastPrinted() {
    byte[] chunk = new byte[KEPT_BYTES];
    try (InputStream errors = process.getErrorStream()) {
      for (int count = errors.read(chunk); count > 0; count = errors.read(chunk)) {
        String all = printed + new String(chunk, 0, count, StandardCharsets.UTF_8);
        printed = all.substring(Math.max(0, all.length() - KEPT_BYTES));
      }
    } catch (IOException _) {
      // The process was killed, which ends its output too.
    }
  }

  /** Memory that the next {@link #load} or {@link #find} overwrites. */
  public long scratch() {
    return greeting[3];
  }

  /** Returns a library's handle, or throws {@link CannotCheckException} with the loader's words. */
  public long load(String library) {
    long handle = invoke(greeting[0], CallFrame.of(text(library), LAZY_AND_GLOBAL));
    if (handle == 0) {
      long message = invoke(greeting[2], CallFrame.of());
      long length = Math.min(call("strlen", message), LONGEST_ERROR);
      byte[] bytes = new byte[(int) length];
      read(message, MemorySegment.ofArray(bytes));
      throw new CannotCheckException(new String(bytes, StandardCharsets.UTF_8));
    }
    return handle;
  }

  /** The address of a symbol in a library, or in any if {@code library} is 0; or else 0. */
  public long find(long library, String symbol) {
    return invoke(greeting[1], CallFrame.of(library, text(symbol)));
  }

  /** Finds a function for {@link #call} now, so that calling it leaves the scratch as it is. */
  public long require(String function) {
    long address = functions.computeIfAbsent(function, name -> find(0, name));
    if (address == 0) {
      throw new CannotCheckException("no library has " + function);
    }
    return address;
  }

  public long call(String function, long... arguments) {
    return invoke(require(function), CallFrame.of(arguments));
  }

  public long invoke(long function, CallFrame frame) {
    long[] words = frame.words();
    send(INVOKE, function, MemorySegment.ofArray(words));
    return receive(1)[0];
  }

  /** The address of a copy that lasts as long as the process. */
  public long keep(MemorySegment bytes) {
    long address = call("calloc", bytes.byteSize() + 1, 1);
    write(address, bytes);
    return address;
  }

  public void write(long address, MemorySegment source) {
    send(WRITE, address, source);
  }

  public void read(long address, MemorySegment target) {
    try {
      orders.write(
          MemorySegment.ofArray(new long[] {READ, address, target.byteSize()}).toArray(JAVA_BYTE));
    } catch (IOException e) {
      throw ended(e);
    }
    receive(target);
  }

  public long readWord(long address) {
    long[] word = new long[1];
    read(address, MemorySegment.ofArray(word));
    return word[0];
  }

  private long text(String text) {
    write(scratch(), MemorySegment.ofArray((text + "\0").getBytes(StandardCharsets.UTF_8)));
    return scratch();
  }

  private void send(int kind, long address, MemorySegment data) {
    try {
      orders.write(
          MemorySegment.ofArray(new long[] {kind, address, data.byteSize()}).toArray(JAVA_BYTE));
      orders.write(data.toArray(JAVA_BYTE));
    } catch (IOException e) {
      throw ended(e);
    }
  }

  private long[] receive(int count) {
    long[] words = new long[count];
    receive(MemorySegment.ofArray(words));
    return words;
  }

  private void receive(MemorySegment target) {
    try {
      orders.flush();
      byte[] bytes = answers.readNBytes((int) target.byteSize());
      if (bytes.length < target.byteSize()) {
        throw new EOFException();
      }
      target.copyFrom(MemorySegment.ofArray(bytes));
    } catch (IOException e) {
      throw ended(e);
    }
  }

  /** Says how it ended, and the last that it printed. */
  private Ended ended(IOException cause) {
    int code = process.onExit().join().exitValue();
    try {
      listener.join(Duration.ofSeconds(1));
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    List<String> lines = printed.replace('\t', ' ').lines().map(Text::printable).toList();
    String signal = SIGNALS.get(code - SIGNALLED);
    return new Ended(
        (signal == null ? "exited with code " + code : "was ended by " + signal)
            + lines.stream()
                .skip(Math.max(0, lines.size() - KEPT_LINES))
                .map(line -> "\n  " + line)
                .collect(Collectors.joining()),
        cause);
  }

  /** Any thread may call this, and a request that is under way then throws {@link Ended}. */
  public void kill() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.toHandle().destroyForcibly();
  }

  @Override
  public void close() {
    // Closes the pipes too.
    process.destroyForcibly().onExit().join();
  }
}
