package assay.runtime.internal.image;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import io.airlift.compress.Decompressor;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** Device code for several GPUs. Only the headers are read until an entry is chosen. */
public final class FatBinary {
  /** Where an image's bytes are. */
  public interface Source {
    void read(long address, MemorySegment target);
  }

  private record Entry(
      boolean isPtx, int architecture, long flags, long address, int bytes, long plainBytes) {
    boolean runsOn(int capability) {
      return isPtx
          && ((flags & SPECIFIC) == 0 ? architecture <= capability : architecture == capability);
    }
  }

  private static final int WRAPPER_MAGIC = 0x466243b1;
  private static final int MAGIC = 0xba55ed50;
  private static final int ELF_MAGIC = 0x464c457f;
  private static final int HEADER_BYTES = 16;
  private static final int ENTRY_BYTES = 64;
  private static final int PTX = 1;
  private static final long LZ4 = 0x2000;
  private static final long ZSTANDARD = 0x8000;
  private static final long SPECIFIC = 0x100000;

  private final Source memory;
  private final List<Entry> entries = new ArrayList<>();

  private FatBinary(Source memory, long address) {
    this.memory = memory;
    ByteBuffer header = read(memory, address, HEADER_BYTES);
    if (header.getInt(0) != MAGIC) {
      throw new BadInputException("its fat binary has no header");
    }
    long end = address + header.getShort(6) + header.getLong(8);
    for (long at = address + header.getShort(6); at + ENTRY_BYTES <= end; ) {
      ByteBuffer entry = read(memory, at, ENTRY_BYTES);
      long payload = at + entry.getInt(4);
      long padded = entry.getLong(8);
      long flags = entry.getLong(40);
      long bytes = (flags & (LZ4 | ZSTANDARD)) == 0 ? padded : entry.getInt(16);
      if (payload < at + ENTRY_BYTES || bytes < 0 || bytes > padded || padded > end - payload) {
        throw new BadInputException("its fat binary has an entry that does not fit");
      }
      boolean isPtx = entry.getShort(0) == PTX;
      entries.add(
          new Entry(isPtx, entry.getInt(28), flags, payload, (int) bytes, entry.getLong(56)));
      at = payload + padded;
    }
  }

  /** Whether an image that starts with these four bytes is anything but PTX text. */
  public static boolean isBinary(int start) {
    return start == WRAPPER_MAGIC || start == MAGIC || start == ELF_MAGIC;
  }

  /**
   * The PTX that a GPU of this capability would compile.
   *
   * @param address of a fat binary, of nvcc's wrapper around one, or of a cubin
   * @throws CannotCheckException if there is none
   * @throws BadInputException if the image is damaged
   */
  public static String ptx(Source memory, long address, int capability) {
    ByteBuffer start = read(memory, address, HEADER_BYTES);
    if (start.getInt(0) == ELF_MAGIC) {
      throw new CannotCheckException(
          "it is a cubin, which has machine code and no PTX; load what 'nvcc -ptx' writes");
    }
    boolean wrapped = start.getInt(0) == WRAPPER_MAGIC;
    var binary = new FatBinary(memory, wrapped ? start.getLong(8) : address);
    return binary.entries.stream()
        .filter(entry -> entry.runsOn(capability))
        .max(
            Comparator.comparingInt(Entry::architecture).thenComparingLong(e -> e.flags & SPECIFIC))
        .map(binary::unpack)
        .orElseThrow(() -> binary.noPtx(capability, wrapped && start.getInt(4) != 1));
  }

  /** The same for the bytes of a file, which may also be PTX text. */
  public static String ptx(byte[] file, int capability) {
    MemorySegment bytes = MemorySegment.ofArray(file);
    if (file.length < HEADER_BYTES || !isBinary(bytes.get(ValueLayout.JAVA_INT_UNALIGNED, 0))) {
      return new String(file, StandardCharsets.UTF_8);
    }
    try {
      return ptx(
          (address, target) -> target.copyFrom(bytes.asSlice(address, target.byteSize())),
          0,
          capability);
    } catch (IndexOutOfBoundsException _) {
      throw new BadInputException("its fat binary is cut short");
    }
  }

  private CannotCheckException noPtx(int capability, boolean linked) {
    String has =
        entries.stream()
            .map(
                entry ->
                    (entry.isPtx ? "PTX for compute_" : "machine code for sm_")
                        + entry.architecture)
            .distinct()
            .collect(Collectors.joining(", "));
    return new CannotCheckException(
        "it has no PTX for sm_%s, only %s; build it %swith -gencode arch=compute_%1$s,code=compute_%1$s"
            .formatted(
                capability, has.isEmpty() ? "nothing" : has, linked ? "without -rdc and " : ""));
  }

  private String unpack(Entry entry) {
    byte[] text = read(memory, entry.address, entry.bytes).array();
    if ((entry.flags & (LZ4 | ZSTANDARD)) != 0) {
      Decompressor decompressor =
          (entry.flags & LZ4) != 0 ? new Lz4Decompressor() : new ZstdDecompressor();
      try {
        byte[] plain = new byte[Math.toIntExact(entry.plainBytes)];
        decompressor.decompress(text, 0, text.length, plain, 0, plain.length);
        text = plain;
      } catch (MalformedInputException | ArithmeticException | NegativeArraySizeException e) {
        throw new BadInputException("its PTX cannot be unpacked: " + e.getMessage());
      }
    }
    int length = text.length;
    while (length > 0 && text[length - 1] == 0) {
      length--;
    }
    return new String(text, 0, length, StandardCharsets.UTF_8);
  }

  private static ByteBuffer read(Source memory, long address, int bytes) {
    byte[] data = new byte[bytes];
    memory.read(address, MemorySegment.ofArray(data));
    return ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
  }
}
