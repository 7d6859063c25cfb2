package assay.runtime.internal.link;

import assay.reference.device.Hosting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A program's process, while it waits in a call: its memory and its C library. */
public final class Guest implements Hosting.HostMemory {
  /** Makes protected memory accessible. */
  public interface Keeper {
    void open(long address, long bytes);
  }

  public static final int PAGE = 4096;
  public static final int READABLE = 1;
  public static final int WRITABLE = 2;

  private static final int PRIVATE_ANONYMOUS_UNRESERVED = 0x4022;
  private static final int KEPT_BYTES = 1 << 20;
  private static final int KEPT_ALIGNMENT = 64;

  private final Channel channel;
  private final long finder;
  private final long scratch;
  private final long id;
  private final boolean forked;

  private final Map<String, Long> symbols = new HashMap<>();
  private final Map<String, Long> strings = new HashMap<>();
  private long kept;
  private long keptEnd;
  private Keeper keeper = (_, _) -> {};
  private Consumer<Request> nested = _ -> {};

  /** Reads the process's greeting. */
  public Guest(Channel channel) {
    this.channel = channel;
    long[] hello = channel.next().words();
    finder = hello[0];
    scratch = hello[1];
    id = hello[2];
    forked = hello[3] != 0;
  }

  Path procFolder() {
    return Path.of("/proc", String.valueOf(id));
  }

  /** Its working directory. */
  public Path directory() {
    return procFolder().resolve("cwd");
  }

  public boolean hasOneThread() {
    String[] threads = procFolder().resolve("task").toFile().list();
    return threads != null && threads.length == 1;
  }

  /** Whether an address lies in a mapping of plain data that the process may write. */
  public boolean isWritable(long address) {
    try (Stream<String> lines =
        Files.lines(procFolder().resolve("maps"), StandardCharsets.ISO_8859_1)) {
      return lines
          .map(line -> line.split("[- ]", 3))
          .anyMatch(
              parts ->
                  parts[2].startsWith("rw-")
                      && Long.parseUnsignedLong(parts[0], 16) <= address
                      && address < Long.parseUnsignedLong(parts[1], 16));
    } catch (IOException | UncheckedIOException _) {
      return false;
    }
  }

  /** Whether its parent had used CUDA before it forked. */
  public boolean isForked() {
    return forked;
  }

  /** Says who answers the calls that the process makes from within a call. */
  public void nestedCallsGoTo(Consumer<Request> handler) {
    nested = handler;
  }

  public void keptBy(Keeper keeper) {
    this.keeper = keeper;
  }

  @Override
  public synchronized void read(long address, MemorySegment target) {
    keeper.open(address, target.byteSize());
    channel.read(address, target);
  }

  @Override
  public synchronized void write(long address, MemorySegment source) {
    keeper.open(address, source.byteSize());
    channel.write(address, source);
  }

  public ByteBuffer read(long address, int bytes) {
    byte[] data = new byte[bytes];
    read(address, MemorySegment.ofArray(data));
    return ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
  }

  public void read(long[] addresses, List<byte[]> targets) {
    for (int i = 0; i < targets.size(); i++) {
      keeper.open(addresses[i], targets.get(i).length);
    }
    channel.read(addresses, targets);
  }

  public long[] longs(long address, int count) {
    long[] values = new long[count];
    read(address, MemorySegment.ofArray(values));
    return values;
  }

  public int[] ints(long address, int count) {
    int[] values = new int[count];
    read(address, MemorySegment.ofArray(values));
    return values;
  }

  public String string(long address) {
    // A read past its end would stop a program that was built with AddressSanitizer.
    byte[] text = read(address, Math.toIntExact(call("strlen", address))).array();
    return new String(text, StandardCharsets.UTF_8);
  }

  public void putLongs(long address, long... values) {
    write(address, MemorySegment.ofArray(values));
  }

  public void putInts(long address, int... values) {
    write(address, MemorySegment.ofArray(values));
  }

  public void putString(long address, String text) {
    write(address, MemorySegment.ofArray((text + "\0").getBytes(StandardCharsets.UTF_8)));
  }

  /** The address of a copy that lasts as long as the process. */
  public long intern(String text) {
    Long known = strings.get(text);
    if (known == null) {
      known = keep(text.getBytes(StandardCharsets.UTF_8).length + 1);
      putString(known, text);
      strings.put(text, known);
    }
    return known;
  }

  /** Zeroed bytes that are never freed. From {@code malloc}, a sanitizer would call them leaked. */
  public long keep(long bytes) {
    long rounded = (bytes + KEPT_ALIGNMENT - 1) & -KEPT_ALIGNMENT;
    if (rounded > keptEnd - kept) {
      long size = Math.max(rounded, KEPT_BYTES);
      kept = map(size);
      keptEnd = kept + size;
    }
    kept += rounded;
    return kept - rounded;
  }

  /** A page that the next call of this class may overwrite. */
  public long scratch() {
    return scratch;
  }

  /** The address of one of the process's global symbols, or 0. */
  public long find(String symbol) {
    Long known = symbols.get(symbol);
    if (known == null) {
      putString(scratch, symbol);
      known = invoke(finder, scratch);
      symbols.put(symbol, known);
    }
    return known;
  }

  public long call(String function, long... arguments) {
    return invoke(find(function), arguments);
  }

  public long invoke(long function, long... arguments) {
    return channel.invoke(function, arguments, nested);
  }

  /** Returns zeroed pages that nothing else shares, or 0. */
  public long map(long bytes) {
    long address = call("mmap", 0, bytes, READABLE | WRITABLE, PRIVATE_ANONYMOUS_UNRESERVED, -1, 0);
    return address == -1 ? 0 : address;
  }

  /** Writes to the program's stdout, after what it has printed itself. */
  public void print(String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    long stdout = longs(find("stdout"), 1)[0];
    long fwrite = find("fwrite");
    for (int done = 0; done < bytes.length; done += PAGE) {
      int part = Math.min(PAGE, bytes.length - done);
      write(scratch, MemorySegment.ofArray(bytes).asSlice(done, part));
      invoke(fwrite, scratch, 1, part, stdout);
    }
    call("fflush", stdout);
  }
}
