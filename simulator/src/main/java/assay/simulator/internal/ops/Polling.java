package assay.simulator.internal.ops;

import assay.ptx.Operand;
import assay.ptx.Statement;
import assay.ptx.Symbol;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * Tells flags from data. A volatile load whose value steers the thread may be waiting for another
 * thread, which is no race. One whose value is only computed with must be ordered like any other.
 */
final class Polling {
  /** What a loop can hold without being able to count its rounds or to tell the time. */
  private static final Set<String> COUNTLESS = Set.of("bra", "nanosleep", "not", "selp", "setp");

  private final List<Statement> body;
  private final Uses uses;
  private final IdentityHashMap<Statement, List<Symbol>> guesses = new IdentityHashMap<>();

  Polling(List<Statement> body, Uses uses) {
    this.body = body;
    this.uses = uses;
    for (int i = 0; i < body.size(); i++) {
      findGuess(body, i);
    }
  }

  /** Whether the loaded value may reach a comparison, a branch or an address. */
  boolean steers(Statement load) {
    boolean fromShared = load.opcode().contains(".shared");
    var seen = new HashSet<Symbol>();
    var pending = new ArrayDeque<>(Uses.results(load));
    while (!pending.isEmpty()) {
      Symbol symbol = pending.pop();
      for (Statement user : seen.add(symbol) ? uses.of(symbol) : List.<Statement>of()) {
        String opcode = user.opcode();
        switch (user.mnemonic()) {
          case "setp", "set", "bra", "brx", "call", "ld" -> {
            return true;
          }
          case "st" -> {
            // The trail is lost in memory, so only stores that look like data end it. Debug builds
            // pass halves through the stack, and no volatile store is to the stack.
            if (!isFloat(opcode)
                && !load.opcode().endsWith("16")
                && !opcode.contains(".volatile")
                && !opcode.contains(".global")
                && !(fromShared && opcode.contains(".shared"))) {
              return true;
            }
          }
          default -> pending.addAll(isFloat(opcode) ? List.of() : Uses.results(user));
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
    var pending = new ArrayDeque<>(Uses.results(load));
    while (!pending.isEmpty()) {
      Symbol symbol = pending.pop();
      for (Statement user : seen.add(symbol) ? uses.of(symbol) : List.<Statement>of()) {
        if (guesses.getOrDefault(user, List.of()).contains(symbol)) {
          return true;
        }
        boolean copies = user.mnemonic().equals("mov") || user.mnemonic().equals("cvt");
        pending.addAll(copies ? Uses.results(user) : List.of());
      }
    }
    return false;
  }

  /** Whether a statement starts a loop that does nothing but repeat it until it succeeds. */
  boolean onlySpins(Statement look) {
    int start = indexOf(look);
    for (Statement next : body.subList(start + 1, body.size())) {
      if (!COUNTLESS.contains(next.mnemonic())) {
        return false;
      }
      if (next.symbols(next.operands()).stream()
          .anyMatch(symbol -> symbol instanceof Symbol.Label label && label.statement == start)) {
        return true;
      }
    }
    return false;
  }

  /** Notes the operand of a swap that holds its guess. Debug builds swap through a call. */
  private void findGuess(List<Statement> body, int index) {
    Statement statement = body.get(index);
    List<Operand> operands = statement.operands();
    if (statement.mnemonic().equals("atom") && statement.opcode().contains(".cas")) {
      guesses.put(statement, statement.symbols(operands.stream().skip(2).limit(1).toList()));
    } else if (statement.mnemonic().equals("call") && index >= 2 && callsSwap(operands)) {
      // The arguments are the address, the guess and the new value.
      Statement argument = body.get(index - 2);
      guesses.put(argument, argument.symbols(argument.operands()));
    }
  }

  @SuppressWarnings("ReferenceEquality") // Statements on one line may be equal.
  private int indexOf(Statement statement) {
    int index = 0;
    while (body.get(index) != statement) {
      index++;
    }
    return index;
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
}
