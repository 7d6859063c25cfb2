package assay.ptx;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One instruction. Its names are looked up in {@code scope}. */
public record Statement(
    String opcode,
    List<Operand> operands,
    Operand.@Nullable Name guard,
    Scope scope,
    int line,
    Position source) {

  private static final Set<String> WITHOUT_RESULT =
      Set.of("st", "red", "bra", "brx", "call", "bar", "barrier", "nanosleep", "setmaxnreg");

  /** A place in the source, by the number that a {@code .file} gives its file. */
  public record Position(long file, long line, long column) {
    static final Position NONE = new Position(0, 0, 0);
  }

  /** The opcode without its modifiers. */
  public String mnemonic() {
    int dot = opcode.indexOf('.');
    return dot < 0 ? opcode : opcode.substring(0, dot);
  }

  /** The operand that is written, if there is one. A call's results do not count. */
  public List<Operand> results() {
    boolean hasResult =
        !operands.isEmpty()
            && !(operands.getFirst() instanceof Operand.Address)
            && !(operands.getFirst() instanceof Operand.Group)
            && (!WITHOUT_RESULT.contains(mnemonic()) || opcode.contains(".red"));
    return operands.subList(0, hasResult ? 1 : 0);
  }

  /** The other operands, and the guard. */
  public List<Operand> sources() {
    var sources = new ArrayList<>(operands.subList(results().size(), operands.size()));
    if (guard != null) {
      sources.add(guard);
    }
    return sources;
  }

  /** What some of its operands name, in order. A vector register stands for its elements. */
  public List<Symbol> symbols(List<Operand> some) {
    var symbols = new ArrayList<Symbol>();
    for (int i = 0; i < some.size(); i++) {
      add(some.get(i), symbols);
    }
    return symbols;
  }

  private void add(Operand operand, List<Symbol> symbols) {
    switch (operand) {
      case Operand.Name name -> add(name.name(), symbols);
      case Operand.Address address -> add(address.base(), symbols);
      case Operand.Element element -> add(element.name(), symbols);
      case Operand.Vector vector -> symbols.addAll(symbols(vector.elements()));
      case Operand.Group group -> symbols.addAll(symbols(group.elements()));
      case Operand.Pair pair -> symbols.addAll(symbols(List.of(pair.first(), pair.second())));
      case Operand.Int _, Operand.Real _ -> {}
    }
  }

  private void add(@Nullable String name, List<Symbol> symbols) {
    Symbol symbol = name == null ? null : scope.find(name);
    if (symbol instanceof Symbol.VectorRegister vector) {
      symbols.addAll(vector.elements);
    } else if (symbol != null) {
      symbols.add(symbol);
    }
  }
}
