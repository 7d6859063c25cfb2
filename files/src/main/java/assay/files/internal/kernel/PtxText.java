package assay.files.internal.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.files.internal.io.Mapped;
import assay.files.internal.io.Text;
import assay.reference.BadInputException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** PTX as compilers and editors leave it. */
public final class PtxText {
  private static final int MAX_BYTES = 32 << 20;
  private static final Pattern ENTRY =
      Pattern.compile("//[^\\n]*+|/\\*(?s:.*?)(?:\\*/|\\z)|\\.entry\\s++([\\w$%]++)");
  private static final Pattern WRITTEN_VALUE =
      Pattern.compile("[<,]\\s*+(-?\\d++|true|false)[uUlL]*+\\s*+(?=[,>])");
  private static final Pattern MANGLED_VALUE = Pattern.compile("L[a-y](n?\\d++)E");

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
    String wanted = name.replaceFirst("(?s)[<(].*", "").strip();
    List<String> named =
        entries.stream().filter(entry -> ("::" + demangle(entry)).endsWith("::" + wanted)).toList();
    List<String> matches = named.stream().filter(entry -> hasValuesOf(name, entry)).toList();
    if (matches.isEmpty() && !named.isEmpty()) {
      throw new BadInputException(
          "the PTX has no instance " + Text.quote(name) + "; name one of " + Text.list(named));
    }
    if (matches.size() == 1) {
      return matches.getFirst();
    }
    throw new BadInputException(
        matches.isEmpty()
            ? "the PTX has no entry "
                + Text.quote(name)
                + Text.suggest(wanted, entries.stream().map(PtxText::demangle).distinct().toList())
            : Text.quote(name) + " fits several entries; name one of " + Text.list(matches));
  }

  /** Whether a symbol's integer and bool template arguments start with those in {@code name}. */
  private static boolean hasValuesOf(String name, String symbol) {
    Matcher mangled = MANGLED_VALUE.matcher(symbol);
    return WRITTEN_VALUE
        .matcher(name)
        .results()
        .map(value -> value.group(1).replace("true", "1").replace("false", "0").replace('-', 'n'))
        .allMatch(value -> mangled.find() && mangled.group(1).equals(value));
  }

  /** The qualified name in an Itanium C++ symbol, without template arguments and parameters. */
  private static String demangle(String symbol) {
    Matcher part = Pattern.compile("(?:_ZN?)?L?(\\d{1,4})").matcher(symbol);
    var parts = new ArrayList<String>();
    while (symbol.startsWith("_Z")
        && (parts.isEmpty() || symbol.startsWith("_ZN"))
        && part.lookingAt()) {
      int end = Math.min(symbol.length(), part.end() + Integer.parseInt(part.group(1)));
      parts.add(symbol.substring(part.end(), end));
      part.region(end, symbol.length());
    }
    return parts.isEmpty() ? symbol : String.join("::", parts);
  }
}
