package assay.simulator.internal.alu;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A family of opcodes, written as slots: {@code add|sub [rn|rz] [ftz] f32} has a mnemonic, two
 * optional modifiers and a type.
 *
 * <p>As in ptxas, modifiers may come in any order, but types keep theirs.
 */
public final class Syntax {
  private final String text;
  private final String[] slots;

  public Syntax(String text) {
    this.text = text;
    this.slots = text.split(" ");
  }

  /** One syntax for each line of {@code table}. */
  public static List<Syntax> parseAll(String table) {
    List<Syntax> all = new ArrayList<>();
    for (String line : table.split("\n", -1)) {
      if (!line.isEmpty()) {
        all.add(new Syntax(line));
      }
    }
    return all;
  }

  /** Whether a line of {@code table} admits the opcode. Parses only the lines that might. */
  public static boolean admits(String table, Opcode opcode) {
    int start = 0;
    while (start < table.length()) {
      int end = table.indexOf('\n', start);
      if (offers(table, start, table.indexOf(' ', start), opcode.mnemonic())
          && new Syntax(table.substring(start, end)).admits(opcode)) {
        return true;
      }
      start = end + 1;
    }
    return false;
  }

  private boolean admits(Opcode opcode) {
    boolean[] filled = new boolean[slots.length];
    int lastType = 0;
    for (String modifier : opcode.modifiers()) {
      boolean isType = Opcode.isType(modifier);
      int slot = isType ? lastType + 1 : 1;
      while (slot < slots.length
          && (filled[slot] || !offers(slots[slot], 0, slots[slot].length(), modifier))) {
        slot++;
      }
      if (slot == slots.length) {
        return false;
      }
      filled[slot] = true;
      lastType = isType ? slot : lastType;
    }
    for (int slot = 1; slot < slots.length; slot++) {
      if (!filled[slot] && !isOptional(slots[slot])) {
        return false;
      }
    }
    return true;
  }

  /** Whether {@code word} is one of the choices of the slot that lies between two indices. */
  private static boolean offers(String text, int start, int end, String word) {
    int choice = start;
    for (int i = start; i <= end; i++) {
      char next = i == end ? '|' : text.charAt(i);
      if (next == '|' || next == '[' || next == ']') {
        if (i > choice && i - choice == word.length() && text.startsWith(word, choice)) {
          return true;
        }
        choice = i + 1;
      }
    }
    return false;
  }

  private static boolean isOptional(String slot) {
    return slot.charAt(0) == '[';
  }

  /** Every opcode of the family, with its modifiers in the order of the slots. */
  public List<String> opcodes() {
    List<String> opcodes = List.of(slots[0].split("\\|"));
    for (String slot : Arrays.asList(slots).subList(1, slots.length)) {
      List<String> longer = new ArrayList<>();
      for (String opcode : opcodes) {
        if (isOptional(slot)) {
          longer.add(opcode);
        }
        for (String choice : slot.replace("[", "").replace("]", "").split("\\|", -1)) {
          longer.add(opcode + "." + choice);
        }
      }
      opcodes = longer;
    }
    return opcodes;
  }

  @Override
  public String toString() {
    return text;
  }
}
