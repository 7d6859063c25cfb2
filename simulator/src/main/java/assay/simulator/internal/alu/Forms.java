package assay.simulator.internal.alu;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The table of lane instructions. {@code mov} and {@code cvta} are not in it.
 *
 * <p>Each family's syntax is a compile-time constant, so a look-up loads only the class that it
 * needs and builds only one form.
 */
public final class Forms {
  private static final Map<String, Form> KNOWN = new ConcurrentHashMap<>();

  private Forms() {}

  /** The form of an opcode such as {@code add.rn.f32}, or null if there is none. */
  public static @Nullable Form find(String opcode) {
    return find(opcode, List.of());
  }

  /**
   * Like {@link #find(String)}, for the video instructions, whose operands carry selectors.
   *
   * @param selectors one for each operand, the destination first: what follows the register's dot
   *     ({@code b0}, {@code h10}, {@code b3210}) or nothing, after a {@code -} if the operand is
   *     negated. An empty list means that no operand has any.
   */
  public static @Nullable Form find(String opcode, List<String> selectors) {
    String key = selectors.isEmpty() ? opcode : opcode + selectors;
    Form form = KNOWN.get(key);
    if (form == null) {
      form = build(Opcode.parse(opcode), selectors);
      if (form != null) {
        KNOWN.put(key, form);
      }
    }
    return form;
  }

  private static @Nullable Form build(Opcode parsed, List<String> selectors) {
    if (Syntax.admits(ScalarVideo.SYNTAX, parsed)) {
      return ScalarVideo.build(parsed, selectors);
    }
    if (Syntax.admits(SimdVideo.SYNTAX, parsed)) {
      return SimdVideo.build(parsed, selectors);
    }
    return String.join("", selectors).isEmpty() ? withPlainOperands(parsed) : null;
  }

  private static @Nullable Form withPlainOperands(Opcode opcode) {
    if (Syntax.admits(IntegerArithmetic.SYNTAX, opcode)) {
      return IntegerArithmetic.build(opcode);
    }
    if (Syntax.admits(BitOperations.SYNTAX, opcode)) {
      return BitOperations.build(opcode);
    }
    if (Syntax.admits(Comparisons.SYNTAX, opcode)) {
      return Comparisons.build(opcode);
    }
    if (Syntax.admits(FloatArithmetic.SYNTAX, opcode)) {
      return FloatArithmetic.build(opcode);
    }
    if (Syntax.admits(Conversions.SYNTAX, opcode)) {
      return Conversions.build(opcode);
    }
    if (Syntax.admits(Approximations.SYNTAX, opcode)) {
      return Approximations.build(opcode);
    }
    return null;
  }

  /** Every syntax that {@link #find} knows, under the titles of the manual's sections. */
  public static SequencedMap<String, List<Syntax>> table() {
    SequencedMap<String, List<Syntax>> table = new LinkedHashMap<>();
    table.put("Integer arithmetic", Syntax.parseAll(IntegerArithmetic.SYNTAX));
    table.put("Bits and predicates", Syntax.parseAll(BitOperations.SYNTAX));
    table.put("Comparison and selection", Syntax.parseAll(Comparisons.SYNTAX));
    table.put("Floating point", Syntax.parseAll(FloatArithmetic.SYNTAX));
    table.put("Approximations", Syntax.parseAll(Approximations.SYNTAX));
    table.put("Conversions", Syntax.parseAll(Conversions.SYNTAX));
    table.put("Video", Syntax.parseAll(ScalarVideo.SYNTAX + SimdVideo.SYNTAX));
    return table;
  }
}
