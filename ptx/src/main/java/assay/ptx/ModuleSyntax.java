package assay.ptx;

import assay.reference.device.CodeLine;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A parsed module.
 *
 * @param target the number of the {@code .target}, such as 90
 * @param specific whether the target is for one architecture alone, as {@code sm_90a} is
 * @param debug whether it is to be assembled for a debugger, as after {@code nvcc -G}
 * @param files the names that {@code .file} directives give
 */
public record ModuleSyntax(
    String name,
    int target,
    boolean specific,
    boolean debug,
    Scope scope,
    Map<Long, String> files) {
  public static ModuleSyntax parse(String name, String text) {
    return new Parser(name, text, false).module();
  }

  /** Skips each function's body, until {@link Symbol.Function#complete} asks for it. */
  public static ModuleSyntax parseLazily(String name, String text) {
    return new Parser(name, text, true).module();
  }

  /**
   * The module's text with other kernels emptied, if it was parsed lazily. Lines keep their
   * numbers.
   */
  public String withoutOtherEntries(String text, Symbol.Function kept) {
    List<Symbol.Function> others =
        scope.symbols().stream()
            .flatMap(
                symbol ->
                    symbol instanceof Symbol.Function function
                        ? Stream.of(function)
                        : Stream.empty())
            .filter(function -> function.entry && function != kept && function.bodyEnd > 0)
            .distinct()
            .sorted(Comparator.comparingInt(function -> function.bodyStart))
            .toList();
    // A debugger's tables name labels in every body.
    if (debug || others.isEmpty()) {
      return text;
    }
    var out = new StringBuilder();
    int done = 0;
    for (Symbol.Function other : others) {
      int lines = 0;
      for (int at = text.indexOf('\n', other.bodyStart, other.bodyEnd);
          at >= 0;
          at = text.indexOf('\n', at + 1, other.bodyEnd)) {
        lines++;
      }
      out.append(text, done, other.bodyStart).append("{ret;").repeat('\n', lines).append('}');
      done = other.bodyEnd;
    }
    return out.append(text, done, text.length()).toString();
  }

  public CodeLine lineOf(Statement statement) {
    String file = files.get(statement.source().file());
    return file == null
        ? new CodeLine(name, statement.line(), "", 0)
        : new CodeLine(name, statement.line(), file, (int) statement.source().line());
  }
}
