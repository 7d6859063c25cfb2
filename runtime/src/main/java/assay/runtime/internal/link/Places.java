package assay.runtime.internal.link;

import assay.ptx.reading.Mangling;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Names the places in a process's code that return addresses stand for. */
public final class Places {
  private record Frame(String function, String place) {
    @Override
    public String toString() {
      return function.isEmpty() ? place : function + " (" + place + ")";
    }
  }

  /** Those of the stand-in, which every trace starts with. */
  private static final int OWN_FRAMES = 3;

  private static final int SHOWN_FRAMES = 3;
  private static final int FIXED_ADDRESS_EXECUTABLE = 2;
  private static final int PATIENCE_SECONDS = 20;

  /** What CUDA's headers and nvcc put between a program's line and its call. */
  private static final Pattern GLUE =
      Pattern.compile("(_ZZ\\d+|_*)cuda[A-Z].*|__(wrapper__)?device_stub.*|__libc_start.*|_start");

  /** The only thread that may talk to the process. */
  private final Thread server = Thread.currentThread();

  private final Guest guest;

  private final Map<Long, List<Frame>> known = new HashMap<>();

  public Places(Guest guest) {
    this.guest = guest;
  }

  /** The file that holds an address, without its folder. */
  public String fileOf(long address) {
    long[] info = lookUp(address);
    return info[0] == 0 ? "memory" : new File(guest.string(info[0])).getName();
  }

  /** Where a call was made, in a form that is the same in each run of a program. */
  public long caller(Request request) {
    return request.frames()[OWN_FRAMES] % Guest.PAGE;
  }

  /** The library or program that made a call. */
  public String callingFile(Request request) {
    return fileOf(request.frames()[OWN_FRAMES]);
  }

  /**
   * Such as {@code run (a.cu:12), from main (a.cu:30)}.
   *
   * @param skipped a function to leave out, such as the host's stub of a kernel
   */
  public String of(Request request, String skipped) {
    long[] frames = request.frames();
    return describe(Arrays.stream(frames, OWN_FRAMES, frames.length), skipped);
  }

  /** The same for the instruction that a signal interrupted. */
  public String ofInterrupted(Request request, long instruction) {
    LongStream callers = LongStream.of(request.frames()).dropWhile(at -> at != instruction).skip(1);
    return describe(LongStream.concat(LongStream.of(instruction + 1), callers), "");
  }

  private String describe(LongStream returnAddresses, String skipped) {
    if (Thread.currentThread() != server) {
      return "another process";
    }
    var shown = new ArrayList<String>();
    for (long address : returnAddresses.takeWhile(at -> at != 0).toArray()) {
      for (Frame frame : known.computeIfAbsent(address - 1, this::resolve)) {
        if (!GLUE.matcher(frame.function).matches()
            && (skipped.isEmpty() || !frame.function.equals(skipped))) {
          shown.add(frame.toString());
        }
        if (shown.size() == SHOWN_FRAMES || frame.function.equals("main")) {
          return String.join(", from ", shown);
        }
      }
    }
    return shown.isEmpty() ? "unknown code" : String.join(", from ", shown);
  }

  /** {@code Dl_info}: the file's name and base, and the symbol's. */
  private long[] lookUp(long address) {
    long dladdr = guest.find("dladdr");
    return (int) guest.invoke(dladdr, address, guest.scratch()) == 0
        ? new long[4]
        : guest.longs(guest.scratch(), 4);
  }

  private List<Frame> resolve(long address) {
    long[] info = lookUp(address);
    if (info[0] == 0) {
      return List.of(new Frame("", "0x" + Long.toHexString(address)));
    }
    boolean fixed = guest.read(info[1] + 16, 2).getShort() == FIXED_ADDRESS_EXECUTABLE;
    String offset = "0x" + Long.toHexString(fixed ? address : address - info[1]);
    String place = new File(guest.string(info[0])).getName() + "+" + offset;
    String symbol = info[2] == 0 ? "" : guest.string(info[2]);
    List<String> lines = addr2line(mappedFile(info[1]), offset);
    var frames = new ArrayList<Frame>();
    for (int i = 0; i + 1 < lines.size(); i += 2) {
      String line = new File(lines.get(i + 1).replaceFirst(" \\(discriminator.*", "")).getName();
      boolean hasLine = line.matches(".*:[1-9]\\d*");
      // In a stripped library, addr2line names whichever exported function comes before.
      boolean trusted = hasLine || (!lines.get(i).equals("??") && !place.contains(".so"));
      frames.add(
          new Frame(Mangling.readable(trusted ? lines.get(i) : symbol), hasLine ? line : place));
    }
    return frames.isEmpty() ? List.of(new Frame(Mangling.readable(symbol), place)) : frames;
  }

  /** The loader's name for a file may be relative, or just what a shell found on PATH. */
  private String mappedFile(long base) {
    Path maps = guest.procFolder().resolve("maps");
    try (Stream<String> lines = Files.lines(maps)) {
      return lines
          .filter(line -> line.startsWith("%08x-".formatted(base)) && line.contains("/"))
          .map(line -> line.substring(line.indexOf('/')))
          .findFirst()
          .orElse("");
    } catch (IOException | UncheckedIOException _) {
      return "";
    }
  }

  /** A function and a line for each inlined call. Empty where binutils are not installed. */
  private static List<String> addr2line(String file, String offset) {
    try {
      Process process =
          new ProcessBuilder("addr2line", "-f", "-i", "-e", file, offset)
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
      CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS)
          .execute(process::destroyForcibly);
      try (BufferedReader lines = process.inputReader()) {
        return lines.lines().toList();
      }
    } catch (IOException | UncheckedIOException _) {
      return List.of();
    }
  }
}
