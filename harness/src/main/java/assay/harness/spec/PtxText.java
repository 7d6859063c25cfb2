package assay.harness.spec;

import assay.files.io.Failures;
import assay.files.io.Mapped;
import assay.reference.BadInputException;
import java.io.IOException;
import java.io.Reader;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.apache.commons.io.input.XmlStreamReader;

/** PTX as compilers and editors leave it. */
public final class PtxText {
  private static final int MAX_BYTES = 32 << 20;

  private PtxText() {}

  /** The text without a byte-order mark, carriage returns or the NUL that NVRTC ends it with. */
  public static String read(Path file) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment bytes = Mapped.file(file, arena);
      if (bytes.byteSize() > MAX_BYTES) {
        throw new BadInputException(
            "is " + bytes.byteSize() + " bytes long; the limit is " + MAX_BYTES);
      }
      if (Mapped.hasAt(bytes, 0, "\177ELF")) {
        throw new BadInputException("is a binary, not PTX text; compile with 'nvcc -ptx'");
      }
      // Despite its name, this reader takes any text, by its byte-order mark or else as UTF-8.
      try (Reader reader = XmlStreamReader.builder().setInputStream(Mapped.stream(bytes)).get()) {
        return reader
                .readAllAsString()
                .replace("\0", "")
                .lines()
                .collect(Collectors.joining("\n"))
                .stripTrailing()
            + "\n";
      } catch (IOException e) {
        throw Failures.of(e);
      }
    }
  }
}
