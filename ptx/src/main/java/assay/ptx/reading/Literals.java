package assay.ptx.reading;

import assay.ptx.ModuleSyntax;
import assay.ptx.Operand;
import assay.ptx.Statement;
import java.util.Set;
import java.util.TreeSet;

/**
 * The numbers among a module's operands.
 *
 * @param integers those of up to nine digits, offsets too
 * @param compared the integers that something is compared with
 * @param shortBits the 16-bit patterns that may stand for a float
 */
public record Literals(
    Set<Long> integers, Set<Long> compared, Set<Integer> floatBits, Set<Integer> shortBits) {
  public static final Literals NONE = new Literals(Set.of(), Set.of(), Set.of(), Set.of());

  private static final long LARGEST_SIZE = 999_999_999;

  /** A smaller pattern is far more often a count than a subnormal. */
  private static final int LEAST_SHORT = 100;

  public static Literals of(ModuleSyntax module) {
    var found = new Literals(new TreeSet<>(), new TreeSet<>(), new TreeSet<>(), new TreeSet<>());
    Entries.statements(module).forEach(found::add);
    return found;
  }

  private void add(Statement statement) {
    for (Operand operand : statement.operands()) {
      switch (operand) {
        case Operand.Int(long value, _) when isSize(value) -> addInteger(statement, value);
        case Operand.Address(_, long offset) when offset != 0 && isSize(offset) ->
            integers.add(offset);
        case Operand.Real(long bits, boolean single) when single -> floatBits.add((int) bits);
        default -> {}
      }
    }
  }

  private static boolean isSize(long value) {
    return value >= -LARGEST_SIZE && value <= LARGEST_SIZE;
  }

  private void addInteger(Statement statement, long value) {
    integers.add(value);
    boolean compares = statement.mnemonic().equals("setp");
    if (compares) {
      compared.add(value);
    }
    if ((compares || statement.mnemonic().equals("mov"))
        && statement.opcode().endsWith("16")
        && Math.abs(value) >= LEAST_SHORT) {
      shortBits.add((int) value & 0xffff);
    }
  }
}
