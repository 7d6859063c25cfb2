package assay.simulator.internal.ops;

import assay.ptx.Statement;
import assay.ptx.Symbol;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which statements of a function read each symbol. Most functions never ask. */
final class Uses {
  private final List<Statement> body;
  private @Nullable Map<Symbol, List<Statement>> users;

  Uses(List<Statement> body) {
    this.body = body;
  }

  static List<Symbol> results(Statement statement) {
    return statement.symbols(statement.results());
  }

  /** The statements that read the symbol, or take its address. */
  List<Statement> of(Symbol symbol) {
    if (users == null) {
      users = findUsers();
    }
    return users.getOrDefault(symbol, List.of());
  }

  /** Whether anything reads the statement's result. */
  boolean isUsed(Statement statement) {
    return results(statement).stream().anyMatch(result -> !of(result).isEmpty());
  }

  private Map<Symbol, List<Statement>> findUsers() {
    var found = new HashMap<Symbol, List<Statement>>();
    for (Statement statement : body) {
      for (Symbol symbol : statement.symbols(statement.sources())) {
        found.computeIfAbsent(symbol, _ -> new ArrayList<>()).add(statement);
      }
    }
    return found;
  }
}
