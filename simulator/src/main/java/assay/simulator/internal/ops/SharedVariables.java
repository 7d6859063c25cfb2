package assay.simulator.internal.ops;

import assay.ptx.ModuleSyntax;
import assay.ptx.Space;
import assay.ptx.Statement;
import assay.ptx.Symbol;
import assay.simulator.internal.memory.SharedLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Decides where the shared variables of a kernel lie. */
final class SharedVariables {
  /** A swizzle repeats after this many bytes, so no alignment beyond it shows. */
  private static final int ANY_ALIGNMENT = 1024;

  private SharedVariables() {}

  /**
   * As ptxas does: the kernel's own variables and then the module's, as declared, without the
   * unused. A function that is called may tie the module's to the layout of other kernels.
   */
  static SharedLayout layOut(ModuleSyntax module, Symbol.Function entry) {
    Set<Symbol> used = new LinkedHashSet<>();
    var layout = new SharedLayout(gather(entry, used));
    boolean calls = false;
    for (Symbol symbol : used) {
      calls |= symbol instanceof Symbol.Function function && function.defined;
    }
    var symbols = new ArrayList<>(entry.scope.symbols());
    symbols.addAll(calls ? List.of() : module.scope().symbols());
    for (Symbol symbol : symbols) {
      if (symbol instanceof Symbol.Variable variable
          && !variable.external
          && used.contains(symbol)) {
        layout.add(variable, true);
      }
    }
    if (layout.packed) {
      for (Symbol symbol : used) {
        if (symbol instanceof Symbol.Variable variable && !variable.external) {
          layout.add(variable, false);
        }
      }
      layout.addDynamic(calls ? ANY_ALIGNMENT : dynamicAlignment(module, used));
    }
    return layout;
  }

  private static int dynamicAlignment(ModuleSyntax module, Set<Symbol> used) {
    return Stream.concat(module.scope().symbols().stream(), used.stream())
        .mapToInt(
            symbol ->
                symbol instanceof Symbol.Variable variable
                        && variable.space == Space.SHARED
                        && variable.external
                    ? variable.alignment
                    : 1)
        .max()
        .orElse(1);
  }

  /**
   * Finds the functions and shared variables that a kernel can reach by name, and tells whether it
   * needs a packed layout.
   */
  private static boolean gather(Symbol.Function entry, Set<Symbol> used) {
    boolean packed = false;
    var opcodes = new HashSet<String>();
    var pending = new ArrayDeque<>(List.of(entry));
    while (!pending.isEmpty()) {
      for (Statement statement : pending.pop().body) {
        packed |= opcodes.add(statement.opcode()) && needsPacking(statement.opcode());
        for (Symbol symbol : statement.symbols(statement.sources())) {
          if (symbol instanceof Symbol.Variable variable && variable.space == Space.SHARED) {
            used.add(variable);
          } else if (symbol instanceof Symbol.Function function && used.add(function)) {
            pending.add(function);
          }
        }
      }
    }
    return packed;
  }

  /** Whether an instruction looks at the bits of a shared address. */
  static boolean needsPacking(String opcode) {
    return opcode.startsWith("wgmma.")
        || opcode.startsWith("mapa.")
        || opcode.startsWith("getctarank.")
        || opcode.startsWith("tensormap.")
        || opcode.contains(".tensor.")
        || opcode.contains(".multicast");
  }
}
