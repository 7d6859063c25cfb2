package assay.simulator.internal.ops;

import assay.ptx.Statement;
import assay.ptx.Symbol;
import assay.simulator.internal.engine.Slot;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Lets registers that are never live together share a slot. Compilers give every value a register
 * of its own, and thousands of those fit no cache.
 *
 * <p>A register may share only if every path to a use passes its first statement, which writes it.
 * Any other may be read unwritten, and keeps a slot and a name to report that by.
 */
final class Lifetimes {
  /** These write their results in every lane that executes them, and do not end a segment. */
  private static final Set<String> STRAIGHT =
      Set.of(
          ("abs add and bfe bfi cvt cvta div dp4a ex2 fma ld lop3 mad max min mov mul neg not or prmt"
                  + " rcp rem selp setp shf shl shr st sub xor")
              .split(" "));

  private static final Set<String> COLLECTIVE = Set.of("ldmatrix", "mma", "shfl");

  /** A slot that registers share. */
  static final class Berth {
    /** Whether each of them is written once, and used only within that segment. */
    final boolean fleeting;

    /** Whether none of them is ever read. */
    final boolean idle;

    /** {@link Slot#ZERO} until it has been given out. */
    int slot = Slot.ZERO;

    private int takenUntil;

    private Berth(boolean fleeting, boolean idle) {
      this.fleeting = fleeting;
      this.idle = idle;
    }
  }

  private static final class Life {
    final Symbol.Register register;
    final int first;
    final boolean startsWritten;
    int last;

    /**
     * Whether only its first statement writes it, and no statement that ends a segment names it.
     */
    boolean plain = true;

    Life(Symbol.Register register, int first, boolean startsWritten) {
      this.register = register;
      this.first = first;
      this.startsWritten = startsWritten;
    }
  }

  private final Map<Symbol, Life> lives = new LinkedHashMap<>();
  private final BitSet targets = new BitSet();

  /** The statements that may start a segment. */
  private final BitSet starts = new BitSet();

  /** For each target, the first and the last statement that branches to it. */
  private final int[] firstBranch;

  private final int[] lastBranch;

  private Lifetimes(int statements) {
    firstBranch = new int[statements + 1];
    lastBranch = new int[statements + 1];
  }

  /** The berths of a function's registers, other than those that are {@code pinned}. */
  static Map<Symbol, Berth> assign(List<Statement> body, Set<Symbol> pinned) {
    var lifetimes = new Lifetimes(body.size());
    for (int i = 0; i < body.size(); i++) {
      if (body.get(i).opcode().startsWith("brx")) {
        return Map.of();
      }
      lifetimes.note(body.get(i), i);
    }
    lifetimes.lives.keySet().removeAll(pinned);
    return lifetimes.assign();
  }

  private void note(Statement statement, int index) {
    String mnemonic = statement.mnemonic();
    boolean straight = STRAIGHT.contains(mnemonic);
    starts.set(index + 1, !straight);
    for (Symbol symbol : statement.symbols(statement.sources())) {
      if (symbol instanceof Symbol.Register register) {
        lifeOf(register, index, false).plain &= straight;
      } else if (symbol instanceof Symbol.Label label) {
        firstBranch[label.statement] =
            targets.get(label.statement) ? firstBranch[label.statement] : index;
        lastBranch[label.statement] = index;
        targets.set(label.statement);
      }
    }
    boolean writes = statement.guard() == null && (straight || COLLECTIVE.contains(mnemonic));
    for (Symbol symbol : Uses.results(statement)) {
      if (symbol instanceof Symbol.Register register) {
        Life life = lifeOf(register, index, writes);
        life.plain &= straight && life.first == index;
      }
    }
  }

  private Life lifeOf(Symbol.Register register, int index, boolean written) {
    Life life = lives.get(register);
    if (life == null) {
      life = new Life(register, index, written);
      lives.put(register, life);
    }
    life.last = index;
    return life;
  }

  private Map<Symbol, Berth> assign() {
    starts.or(targets);
    var berths = new HashMap<Symbol, Berth>();
    var kinds = new HashMap<Integer, List<Berth>>();
    for (Life life : lives.values()) {
      if (!life.startsWritten || !coverLoops(life)) {
        continue;
      }
      int bits = life.register.bits;
      boolean fleeting = life.plain && starts.previousSetBit(life.last) <= life.first;
      boolean idle = life.first == life.last;
      List<Berth> kind =
          kinds.computeIfAbsent(
              4 * bits + (fleeting ? 2 : 0) + (idle ? 1 : 0), _ -> new ArrayList<>());
      int number = 0;
      while (number < kind.size() && kind.get(number).takenUntil >= life.first) {
        number++;
      }
      if (number == kind.size()) {
        kind.add(new Berth(fleeting, idle));
      }
      kind.get(number).takenUntil = life.last;
      berths.put(life.register, kind.get(number));
    }
    return berths;
  }

  /** Extends a life to the branches back into it. False if one from before it skips its start. */
  private boolean coverLoops(Life life) {
    for (int target = targets.nextSetBit(life.first + 1);
        target >= 0 && target <= life.last;
        target = targets.nextSetBit(target + 1)) {
      if (firstBranch[target] < life.first) {
        return false;
      }
      life.last = Math.max(life.last, lastBranch[target]);
    }
    return true;
  }
}
