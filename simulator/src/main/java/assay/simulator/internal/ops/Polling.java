package assay.simulator.internal.ops;

import assay.simulator.internal.ptx.Operand;
import assay.simulator.internal.ptx.Statement;
import assay.simulator.internal.ptx.Symbol;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Tells flags from data. A volatile load whose value steers the thread may be waiting for another
 * thread, which is no race. One whose value is only computed with must be ordered like any other.
 */
final class Polling {
  private static final Set<String> WITHOUT_RESULT = Set.of("st", "red", "bra", "brx", "call");

  private final List<Statement> body;
  private final Map<Symbol, List<Statement>> users = new HashMap<>();
  private final IdentityHashMap<Statement, List<Symbol>> guesses = new IdentityHashMap<>();

  Polling(List<Statement> body) {
    this.body = body;
    for (int i = 0; i < body.size(); i++) {
      findGuess(i);
    }
  }

  /** The statements that read each symbol. Most routines never need them. */
  private Map<Symbol, List<Statement>> users() {
    if (users.isEmpty()) {
      findUsers();
    }
    return users;
  }

  private void findUsers() {
    for (Statement statement : body) {
      var sources = new ArrayList<>(statement.operands());
      if (hasResult(statement)) {
        sources.removeFirst();
      }
      if (statement.guard() != null) {
        sources.add(statement.guard());
      }
      for (Symbol symbol : symbols(statement, sources)) {
        users.computeIfAbsent(symbol, _ -> new ArrayList<>()).add(statement);
      }
    }
  }

  /** Whether any statement reads the symbol, or takes its address. */
  boolean isUsed(Symbol symbol) {
    return users().containsKey(symbol);
  }

  /** Whether anything reads the statement's result. */
  boolean isUsed(Statement statement) {
    return results(statement).stream().anyMatch(users()::containsKey);
  }

  /** Whether the loaded value may reach a comparison, a branch or an address. */
  boolean steers(Statement load) {
    boolean fromShared = load.opcode().contains(".shared");
    var seen = new HashSet<Symbol>();
    var pending = new ArrayDeque<>(results(load));
    while (!pending.isEmpty()) {
      Symbol symbol = pending.pop();
      for (Statement user :
          seen.add(symbol) ? users().getOrDefault(symbol, List.of()) : List.<Statement>of()) {
        String opcode = user.opcode();
        switch (user.mnemonic()) {
          case "setp", "set", "bra", "brx", "call", "ld" -> {
            return true;
          }
          case "st" -> {
            // The trail is lost in memory, so only stores that look like data end it.
            if (!isFloat(opcode)
                && !opcode.contains(".global")
                && !(fromShared && opcode.contains(".shared"))) {
              return true;
            }
          }
          default -> pending.addAll(isFloat(opcode) ? List.of() : results(user));
        }
      }
    }
    return false;
  }

  /**
   * Whether the loaded value may become what an {@code atom.cas} expects. Such a guess is checked
   * by the swap, so it may be read while other threads update the word, as CUDA's headers do.
   */
  boolean isGuess(Statement load) {
    if (guesses.isEmpty()) {
      return false;
    }
    var seen = new HashSet<Symbol>();
    var pending = new ArrayDeque<>(results(load));
    while (!pending.isEmpty()) {
      Symbol symbol = pending.pop();
      for (Statement user :
          seen.add(symbol) ? users().getOrDefault(symbol, List.of()) : List.<Statement>of()) {
        if (guesses.getOrDefault(user, List.of()).contains(symbol)) {
          return true;
        }
        boolean copies = user.mnemonic().equals("mov") || user.mnemonic().equals("cvt");
        pending.addAll(copies ? results(user) : List.of());
      }
    }
    return false;
  }

  /** Notes the operand of a swap that holds its guess. Debug builds swap through a call. */
  private void findGuess(int index) {
    Statement statement = body.get(index);
    List<Operand> operands = statement.operands();
    if (statement.mnemonic().equals("atom") && statement.opcode().contains(".cas")) {
      guesses.put(statement, symbols(statement, operands.stream().skip(2).limit(1).toList()));
    } else if (statement.mnemonic().equals("call") && index >= 2 && callsSwap(operands)) {
      // The arguments are the address, the guess and the new value.
      Statement argument = body.get(index - 2);
      guesses.put(argument, symbols(argument, argument.operands()));
    }
  }

  private static boolean callsSwap(List<Operand> operands) {
    return operands.stream()
        .anyMatch(
            operand -> operand instanceof Operand.Name name && name.name().contains("tomicCAS"));
  }

  private static boolean isFloat(String opcode) {
    return !opcode.startsWith("mov")
        && (opcode.contains("f16") || opcode.contains(".f32") || opcode.contains(".f64"));
  }

  private static boolean hasResult(Statement statement) {
    return !statement.operands().isEmpty()
        && !WITHOUT_RESULT.contains(statement.mnemonic())
        && !(statement.operands().getFirst() instanceof Operand.Address);
  }

  private static List<Symbol> results(Statement statement) {
    return hasResult(statement)
        ? symbols(statement, statement.operands().subList(0, 1))
        : List.of();
  }

  private static List<Symbol> symbols(Statement statement, List<Operand> operands) {
    var symbols = new ArrayList<Symbol>();
    var pending = new ArrayDeque<>(operands);
    while (!pending.isEmpty()) {
      String name = null;
      switch (pending.pop()) {
        case Operand.Name named -> name = named.name();
        case Operand.Address address -> name = address.base();
        case Operand.Element element -> name = element.name();
        case Operand.Vector vector -> pending.addAll(vector.elements());
        case Operand.Group group -> pending.addAll(group.elements());
        case Operand.Pair pair -> pending.addAll(List.of(pair.first(), pair.second()));
        default -> {}
      }
      Symbol symbol = name == null ? null : statement.scope().find(name);
      if (symbol != null) {
        symbols.add(symbol);
      }
    }
    return symbols;
  }
}
