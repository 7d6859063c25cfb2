package assay.ptx;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;

/** Cuts PTX into tokens, and holds the one that the parser is looking at. */
final class Lexer {
  /** A word keeps its dots, as in {@code ld.global.u32}; a directive ends at the next dot. */
  enum Kind {
    WORD,
    DIRECTIVE,
    NUMBER,
    STRING,
    PUNCTUATION,
    END
  }

  /** Where a token starts. */
  record Mark(int position, int line) {}

  private static final int LONGEST_QUOTE = 60;

  /** Well above what the parser keeps for a token, so that no module can fill the heap. */
  private static final int BYTES_PER_TOKEN = 256;

  private static final long MOST_TOKENS = Runtime.getRuntime().maxMemory() / BYTES_PER_TOKEN;

  private final String module;
  private final String source;
  private int position;
  private int line = 1;
  private long tokens;
  private Kind kind = Kind.END;
  private String text = "";

  Lexer(String module, String source) {
    this.module = module;
    this.source = source;
    take();
  }

  Kind kind() {
    return kind;
  }

  String text() {
    return text;
  }

  int line() {
    return line;
  }

  boolean at(String token) {
    return kind != Kind.STRING && text.equals(token);
  }

  boolean accept(String token) {
    boolean found = at(token);
    if (found) {
      take();
    }
    return found;
  }

  void expect(String token) {
    if (!accept(token)) {
      throw expected("'" + token + "'");
    }
  }

  String take(Kind wanted, String what) {
    if (kind != wanted) {
      throw expected(what);
    }
    return take();
  }

  /** Returns the current token and moves to the next. */
  String take() {
    count(1);
    String taken = text;
    skipBlanks();
    int start = position;
    kind = scan();
    text =
        kind == Kind.STRING
            ? source.substring(start + 1, position - 1)
            : source.substring(start, position);
    return taken;
  }

  /** The place of the current token, which is not a string. */
  Mark mark() {
    return new Mark(position - text.length(), line);
  }

  void reset(Mark mark) {
    position = mark.position;
    line = mark.line;
    take();
  }

  /** Passes a pair of braces without making tokens, and returns the position after it. */
  int skipBlock() {
    if (!at("{")) {
      throw expected("'{'");
    }
    for (int depth = 1; depth > 0; ) {
      skipPlain();
      if (position == source.length()) {
        throw error("expected '}', found the end");
      }
      switch (source.charAt(position++)) {
        case '{' -> depth++;
        case '}' -> depth--;

        case '"' -> scanString();
        case '/' -> {
          if (peek(0) == '/' || peek(0) == '*') {
            position--;
            skipBlanks();
          }
        }
        default -> {}
      }
    }
    int end = position;
    take();
    return end;
  }

  /** Passes what cannot open or close anything. This loop reads most of a large module. */
  private void skipPlain() {
    int at = position;
    int lines = 0;
    for (; at < source.length(); at++) {
      char next = source.charAt(at);
      if (next == '{' || next == '}' || next == '"' || next == '/') {
        break;
      }
      lines += next == '\n' ? 1 : 0;
    }
    position = at;
    line += lines;
  }

  /** Counts tokens, or what takes as much memory as they do. */
  void count(int more) {
    tokens += more;
    if (tokens > MOST_TOKENS) {
      throw new CannotCheckException(
          "%s:%s: passes the limit of %s tokens; a larger Java heap raises it"
              .formatted(module, line, MOST_TOKENS));
    }
  }

  BadInputException expected(String what) {
    String shown = text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
    return error(
        "expected " + what + ", found " + (kind == Kind.END ? "the end" : "'" + shown + "'"));
  }

  BadInputException error(String message) {
    return new BadInputException(module + ":" + line + ": " + message);
  }

  CannotCheckException unsupported(String what) {
    return new CannotCheckException(
        module + ":" + line + ": the simulator does not support " + what);
  }

  private Kind scan() {
    if (position == source.length()) {
      return Kind.END;
    }
    char first = source.charAt(position++);
    if (isDigit(first) || (first == '.' && isDigit(peek(0)))) {
      scanNumber(first);
      return Kind.NUMBER;
    }
    if (first == '.' && isNamePart(peek(0))) {
      while (isNamePart(peek(0))) {
        position++;
      }
      return Kind.DIRECTIVE;
    }
    if (isNamePart(first) || (first == '%' && isNamePart(peek(0)) && !isDigit(peek(0)))) {
      scanWord();
      return Kind.WORD;
    }
    if (first == '"') {
      scanString();
      return Kind.STRING;
    }
    if ("{}[]()<>,;:+-*/%&|^~!@=?".indexOf(first) < 0) {
      throw error(String.format("unexpected character U+%04X", (int) first));
    }
    if (("<>&|".indexOf(first) >= 0 && peek(0) == first)
        || ("<>=!".indexOf(first) >= 0 && peek(0) == '=')) {
      position++;
    }
    return Kind.PUNCTUATION;
  }

  private void scanWord() {
    boolean dotted = false;
    while (true) {
      char next = peek(0);
      if (isNamePart(next)) {
        position++;
      } else if (next == '.' && isNamePart(peek(1))) {
        dotted = true;
        position++;
      } else if (dotted && next == ':' && peek(1) == ':') {
        position += 2;
      } else {
        return;
      }
    }
  }

  private void scanNumber(char first) {
    boolean decimal = first != '0' || "xXfFdDbB".indexOf(peek(0)) < 0;
    while (isNamePart(peek(0))
        || peek(0) == '.'
        || (decimal && (peek(0) == '-' || peek(0) == '+') && (peek(-1) | ' ') == 'e')) {
      position++;
    }
  }

  private void scanString() {
    while (peek(0) != '"') {
      if (position >= source.length() || peek(0) == '\n') {
        throw error("a string does not end");
      }
      position += peek(0) == '\\' && peek(1) != '\n' ? 2 : 1;
    }
    position++;
  }

  private void skipBlanks() {
    while (position < source.length()) {
      char next = source.charAt(position);
      // PTX copied out of a C string may end in its terminator.
      if (next <= ' ' && (next == 0 || Character.isWhitespace(next))) {
        line += next == '\n' ? 1 : 0;
        position++;
      } else if (next == '/' && peek(1) == '/') {
        int end = source.indexOf('\n', position);
        position = end < 0 ? source.length() : end;
      } else if (next == '/' && peek(1) == '*') {
        int end = source.indexOf("*/", position + 2);
        if (end < 0) {
          throw error("a comment does not end");
        }
        for (; position < end + 2; position++) {
          line += source.charAt(position) == '\n' ? 1 : 0;
        }
      } else {
        return;
      }
    }
  }

  private char peek(int ahead) {
    return position + ahead < source.length() ? source.charAt(position + ahead) : '\0';
  }

  private static boolean isDigit(char c) {
    return c >= '0' && c <= '9';
  }

  private static boolean isNamePart(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || isDigit(c) || c == '_' || c == '$';
  }
}
