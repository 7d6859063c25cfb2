package assay.ptx;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The names of a module, a function or a pair of braces. */
public final class Scope {
  private record Range(int bits, int elements, long count) {}

  private static final int LONGEST_INDEX = 9;

  private final @Nullable Scope outer;
  private final Map<String, Symbol> symbols = new LinkedHashMap<>();

  /** {@code %r<1000000>} costs nothing until its registers are used. */
  private final Map<String, Range> ranges = new HashMap<>();

  Scope(@Nullable Scope outer) {
    this.outer = outer;
  }

  /** What {@code name} means here, or null. {@code v.x} finds an element of a vector register. */
  public @Nullable Symbol find(String name) {
    int dot = name.indexOf('.');
    if (dot >= 0) {
      if (name.length() == dot + 2
          && find(name.substring(0, dot)) instanceof Symbol.VectorRegister vector) {
        int index = "xyzwrgba".indexOf(name.charAt(dot + 1)) % 4;
        return index >= 0 && index < vector.elements.size() ? vector.elements.get(index) : null;
      }
      return null;
    }
    for (Scope scope = this; scope != null; scope = scope.outer) {
      Symbol symbol = scope.findHere(name);
      if (symbol != null) {
        return symbol;
      }
    }
    return null;
  }

  /** What {@code name} means in the module. */
  @Nullable Symbol findOutermost(String name) {
    return outer == null ? symbols.get(name) : outer.findOutermost(name);
  }

  /** The symbols of this scope alone, in the order of their declarations. */
  public Collection<Symbol> symbols() {
    return Collections.unmodifiableCollection(symbols.values());
  }

  /** Returns the symbol that had the name before, if any. */
  @Nullable Symbol declare(String name, Symbol symbol) {
    return symbols.put(name, symbol);
  }

  void declareRange(String prefix, int bits, int elements, long count) {
    ranges.put(prefix, new Range(bits, elements, count));
  }

  static Symbol register(String name, int bits, int elements) {
    if (elements == 1) {
      return new Symbol.Register(name, bits);
    }
    var parts = new ArrayList<Symbol.Register>();
    for (int i = 0; i < elements; i++) {
      parts.add(new Symbol.Register(name + "." + "xyzw".charAt(i), bits));
    }
    return new Symbol.VectorRegister(parts);
  }

  private @Nullable Symbol findHere(String name) {
    Symbol symbol = symbols.get(name);
    int least = Math.max(1, name.length() - LONGEST_INDEX);
    for (int cut = name.length() - 1;
        symbol == null && cut >= least && Character.isDigit(name.charAt(cut));
        cut--) {
      Range range = ranges.get(name.substring(0, cut));
      if (range != null && Long.parseLong(name.substring(cut)) < range.count) {
        symbol = register(name, range.bits, range.elements);
        symbols.put(name, symbol);
      }
    }
    return symbol;
  }
}
