package assay.ptx.reading;

import assay.ptx.ModuleSyntax;
import assay.ptx.Space;
import assay.ptx.Symbol;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;

/** Whether code can pass data between its blocks, or from one launch to the next. */
public final class Sharing {
  private static final List<String> ORDERING =
      List.of("volatile", "relaxed", "acquire", "release", "mmio");

  private Sharing() {}

  /** Whether blocks may exchange data through an instruction. */
  public static boolean linksBlocks(String opcode) {
    List<String> words = Pattern.compile("\\.|::").splitAsStream(opcode).toList();
    boolean withinBlock = words.contains("shared") && !words.contains("cluster");
    return switch (words.getFirst()) {
      case "atom", "red" -> !withinBlock;
      case "membar", "fence" -> !words.contains("cta");
      case "ld", "st" -> !withinBlock && !Collections.disjoint(words, ORDERING);
      case "cp" -> words.contains("reduce");
      default -> words.contains("cluster") && words.getFirst().equals("barrier");
    };
  }

  /** Whether any code names a global variable. Some headers declare variables that none uses. */
  public static boolean usesVariables(ModuleSyntax module) {
    return Entries.statements(module)
        .flatMap(statement -> statement.symbols(statement.operands()).stream())
        .anyMatch(symbol -> symbol instanceof Symbol.Variable variable && holdsState(variable));
  }

  /** A constant may hold the address of a global variable. */
  private static boolean holdsState(Symbol.Variable variable) {
    return variable.space == Space.GLOBAL
        || variable.initializers().stream().anyMatch(value -> value.symbol() != null);
  }
}
