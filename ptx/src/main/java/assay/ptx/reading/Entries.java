package assay.ptx.reading;

import assay.ptx.ModuleSyntax;
import assay.ptx.Statement;
import assay.ptx.Symbol;
import assay.reference.BadInputException;
import assay.reference.support.Text;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds a module's kernels, by their symbols or by their names in C++. */
public final class Entries {
  private Entries() {}

  public static Optional<Symbol.Function> find(ModuleSyntax module, String symbol) {
    return functions(module)
        .filter(function -> function.entry && function.name.equals(symbol))
        .findFirst();
  }

  static Stream<Statement> statements(ModuleSyntax module) {
    return functions(module).flatMap(function -> function.body.stream());
  }

  private static Stream<Symbol.Function> functions(ModuleSyntax module) {
    return module.scope().symbols().stream()
        .filter(Symbol.Function.class::isInstance)
        .map(Symbol.Function.class::cast)
        .distinct();
  }

  /** The entry that {@code name} stands for: itself, or the one that C++ mangled it to. */
  public static String resolve(String name, ModuleSyntax module) {
    List<String> entries =
        functions(module)
            .filter(function -> function.entry)
            .map(function -> function.name)
            .toList();
    // With no entry at all, the device says what is wrong.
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
