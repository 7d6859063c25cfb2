package assay.simulator.internal.alu;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The table of lane instructions. {@code mov} and {@code cvta} are not in it. */
public final class Forms {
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
    if (opcode.equals("add.s32") && selectors.isEmpty()) {
      return Form.of(
          Unit.INTEGER, (a, b, _, _) -> (a + b) & 0xffffffffL, Type.S32, Type.S32, Type.S32);
    }
    return null;
  }
}
