package assay.simulator.internal.alu;

import assay.ptx.Type;
import assay.reference.device.KernelInfo.Category;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The video instructions that work on two halves or four bytes at once. */
final class SimdVideo {
  static final String SYNTAX =
      """
      vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2 u32|s32 u32|s32 u32|s32 [sat|add]
      vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4 u32|s32 u32|s32 u32|s32 [sat|add]
      vset2|vset4 u32|s32 u32|s32 eq|ne|lt|le|gt|ge [add]
      """;

  private SimdVideo() {}

  static @Nullable Form build(Opcode opcode, List<String> selectors) {
    boolean bytes = opcode.mnemonic().endsWith("4");
    String mask = selector(selectors, 0, bytes ? "b3210" : "h10");
    String left = selector(selectors, 1, bytes ? "b3210" : "h10");
    String right = selector(selectors, 2, bytes ? "b7654" : "h32");
    String source = bytes ? "b[0-7]{4}" : "h[0-3]{2}";
    if (!mask.matches(bytes ? "b(?=.)3?2?1?0?" : "h(?=.)1?0?")
        || !left.matches(source)
        || !right.matches(source)
        || !selector(selectors, 3, "").isEmpty()) {
      return null;
    }
    int written = mask.chars().skip(1).map(digit -> 1 << (digit - '0')).sum();
    return build(opcode, bytes ? 8 : 16, written, indices(left), indices(right));
  }

  private static Form build(Opcode opcode, int width, int written, int left, int right) {
    boolean compares = opcode.mnemonic().startsWith("vset");
    Type result = compares ? Type.U32 : opcode.type(0);
    Type leftType = opcode.type(compares ? 0 : 1);
    Type rightType = opcode.type(compares ? 1 : 2);
    boolean leftSigned = leftType.isSigned();
    boolean rightSigned = rightType.isSigned();
    boolean signed = result.isSigned();
    LaneFunction operation = ScalarVideo.operation(opcode);
    boolean saturates = opcode.has("sat");
    boolean accumulates = opcode.has("add");
    LaneFunction function =
        (a, b, c, _) -> {
          long both = Fields.join(b, a);
          long merged = c;
          for (int i = 0; i < Integer.SIZE / width; i++) {
            long x = Fields.extract(both, (left >> (4 * i) & 7) * width, width, leftSigned);
            long y = Fields.extract(both, (right >> (4 * i) & 7) * width, width, rightSigned);
            long value = operation.apply(x, y, 0, 0);
            value = saturates ? Fields.saturate(value, width, signed) : value;
            if ((written >> i & 1) != 0) {
              merged =
                  accumulates ? merged + value : Fields.insert(merged, i * width, width, value);
            }
          }
          return merged & Fields.WORD;
        };
    return Form.of(Category.INTEGER, function, result, leftType, rightType, result);
  }

  private static String selector(List<String> selectors, int operand, String absent) {
    return operand < selectors.size() && !selectors.get(operand).isEmpty()
        ? selectors.get(operand)
        : absent;
  }

  /** A selector's digits, four bits each. */
  private static int indices(String selector) {
    return Integer.parseInt(selector.substring(1), 16);
  }
}
