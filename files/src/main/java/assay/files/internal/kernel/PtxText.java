package assay.files.internal.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.files.internal.io.Mapped;
import assay.files.internal.io.Text;
import assay.reference.BadInputException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** PTX as compilers and editors leave it. */
public final class PtxText {
  private static final int MAX_BYTES = 32 << 20;
  private static final Pattern ENTRY =
      Pattern.compile("//[^\\n]*+|/\\*(?s:.*?)(?:\\*/|\\z)|\\.entry\\s++([\\w$%]++)");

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
      boolean wide = Mapped.hasAt(bytes, 0, "\377\376") || Mapped.hasAt(bytes, 0, "\376\377");
      String text =
          new String(
              bytes.toArray(JAVA_BYTE), wide ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8);
      int start = text.startsWith("\uFEFF") ? 1 : 0;
      int end = text.length();
      while (end > start
          && (text.charAt(end - 1) == 0 || Character.isWhitespace(text.charAt(end - 1)))) {
        end--;
      }
      return text.substring(start, end).replace("\r\n", "\n").replace('\r', '\n') + "\n";
    }
  }

  /** The entry that {@code name} stands for: itself, or the one that C++ mangled it to. */
  public static String resolve(String name, String ptx) {
    List<String> entries =
        ENTRY
            .matcher(ptx)
            .results()
            .map(match -> match.group(1))
            .filter(Objects::nonNull)
            .distinct()
            .toList();
    // With no entry at all the text is broken, and the device says where.
    if (entries.isEmpty() || entries.contains(name)) {
      return name;
    }
    CppName wanted = CppName.parse(name);
    List<String> named = fitting(wanted.withoutArguments(), entries);
    List<String> exact = named.stream().filter(entry -> wanted.equals(cpp(entry))).toList();
    // A bare name that several namespaces have is not settled by the global one.
    List<String> matches = exact.size() == 1 && name.contains("<") ? exact : fitting(wanted, named);
    if (matches.size() == 1) {
      return matches.getFirst();
    }
    if (named.isEmpty()) {
      List<String> known = entries.stream().map(entry -> cpp(entry).bare()).distinct().toList();
      throw new BadInputException(
          "the PTX has no entry " + Text.quote(name) + Text.suggest(wanted.bare(), known));
    }
    throw new BadInputException(
        matches.isEmpty()
            ? "the PTX has no instance " + Text.quote(name) + "; name one of " + list(named)
            : Text.quote(name) + " fits several entries; name one of " + list(matches));
  }

  private static List<String> fitting(CppName wanted, List<String> entries) {
    return entries.stream().filter(entry -> wanted.names(cpp(entry))).toList();
  }

  private static CppName cpp(String entry) {
    return CppName.parse(Mangling.readable(entry));
  }

  /** Readable names if each of them would choose its entry, and otherwise the symbols. */
  private static String list(List<String> entries) {
    List<String> readable = entries.stream().map(Mangling::readable).distinct().toList();
    boolean telling =
        readable.size() == entries.size()
            && readable.stream().noneMatch(name -> name.contains(Mangling.UNKNOWN));
    return Text.list(telling ? readable : entries);
  }
}
