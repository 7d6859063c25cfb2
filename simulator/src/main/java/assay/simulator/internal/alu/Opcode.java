package assay.simulator.internal.alu;

import assay.ptx.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** An opcode, split at its dots. */
public record Opcode(String mnemonic, List<String> modifiers) {
  private static final List<String> NARROW_TYPES =
      List.of("e4m3", "e5m2", "u4", "s4", "u2", "s2", "b1");

  private static final Map<String, Opcode> KNOWN = new ConcurrentHashMap<>();

  public static Opcode parse(String text) {
    return KNOWN.computeIfAbsent(text, Opcode::split);
  }

  private static Opcode split(String text) {
    List<String> words = List.of(text.split("\\.", -1));
    return new Opcode(words.getFirst(), words.subList(1, words.size()));
  }

  static boolean isType(String modifier) {
    return Type.find(modifier) != null || NARROW_TYPES.contains(modifier);
  }

  public boolean has(String modifier) {
    return modifiers.contains(modifier);
  }

  /** The first modifier that is one of {@code choices}, or the empty string. */
  public String choice(String... choices) {
    List<String> wanted = Arrays.asList(choices);
    for (String modifier : modifiers) {
      if (wanted.contains(modifier)) {
        return modifier;
      }
    }
    return "";
  }

  /** The modifiers that are types, including those that are too narrow for a {@link Type}. */
  public List<String> typeNames() {
    List<String> names = new ArrayList<>();
    for (String modifier : modifiers) {
      if (isType(modifier)) {
        names.add(modifier);
      }
    }
    return names;
  }

  Type type(int index) {
    return Objects.requireNonNull(Type.find(typeNames().get(index)));
  }
}
