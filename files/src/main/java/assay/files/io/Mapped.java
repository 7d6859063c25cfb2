package assay.files.io;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.reference.BadInputException;
import assay.reference.support.RunInputs;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** Read-only mappings of whole files. */
public final class Mapped {
  private Mapped() {}

  /** Maps a file until {@code arena} ends. The caller adds the file's name to a failure. */
  public static MemorySegment file(Path file, Arena arena) {
    RunInputs.add(file);
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      // Opening a pipe could wait for ever.
      if (!attributes.isRegularFile()) {
        throw new BadInputException(
            attributes.isDirectory() ? "is a folder, not a file" : "is not a regular file");
      }
      try (FileChannel channel = FileChannel.open(file)) {
        MemorySegment bytes = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
        if (hasAt(bytes, 0, "version https://git-lfs")) {
          throw new BadInputException(
              "is a Git LFS pointer, not the file itself; fetch it with 'git lfs pull'");
        }
        if (hasAt(bytes, 0, "<!DOCTYPE html") || hasAt(bytes, 0, "<!doctype html")) {
          throw new BadInputException("is a web page, not the file itself; download it again");
        }
        return bytes;
      }
    } catch (IOException e) {
      throw Failures.of(e);
    }
  }

  /** Whether the bytes at {@code offset} are the Latin-1 text {@code magic}. */
  public static boolean hasAt(MemorySegment bytes, long offset, String magic) {
    var expected = MemorySegment.ofArray(magic.getBytes(StandardCharsets.ISO_8859_1));
    return bytes.byteSize() - offset >= magic.length()
        && bytes.asSlice(offset, magic.length()).mismatch(expected) < 0;
  }

  /** A slice whose bounds came from a file, and so are unsigned and may lie. */
  public static MemorySegment slice(MemorySegment bytes, long offset, long length, String what) {
    if (offset < 0 || length < 0 || length > bytes.byteSize() - offset) {
      throw new BadInputException(
          "truncated: %s needs %s bytes at offset %s, but the data ends at %s"
              .formatted(
                  what,
                  Long.toUnsignedString(length),
                  Long.toUnsignedString(offset),
                  bytes.byteSize()));
    }
    return bytes.asSlice(offset, length);
  }

  public static String utf8(MemorySegment bytes) {
    return new String(bytes.toArray(JAVA_BYTE), StandardCharsets.UTF_8);
  }

  /** Writes a segment of any size in pieces. */
  public static void copy(MemorySegment bytes, OutputStream out) throws IOException {
    byte[] piece = new byte[(int) Math.min(bytes.byteSize(), 1 << 20)];
    for (long done = 0; done < bytes.byteSize(); done += piece.length) {
      int length = (int) Math.min(piece.length, bytes.byteSize() - done);
      MemorySegment.copy(bytes, JAVA_BYTE, done, piece, 0, length);
      out.write(piece, 0, length);
    }
  }

  /** A stream whose {@code skip} touches no page. */
  public static InputStream stream(MemorySegment bytes) {
    return new InputStream() {
      private long position;

      @Override
      public int read() {
        return position < bytes.byteSize() ? bytes.get(JAVA_BYTE, position++) & 0xff : -1;
      }

      @Override
      public int read(byte[] target, int offset, int wanted) {
        int length = (int) Math.min(wanted, bytes.byteSize() - position);
        MemorySegment.copy(bytes, JAVA_BYTE, position, target, offset, length);
        position += length;
        return length == 0 && wanted > 0 ? -1 : length;
      }

      @Override
      public long skip(long wanted) {
        long length = Math.clamp(wanted, 0, bytes.byteSize() - position);
        position += length;
        return length;
      }
    };
  }
}
