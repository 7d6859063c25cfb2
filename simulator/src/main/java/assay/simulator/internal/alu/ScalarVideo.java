package assay.simulator.internal.alu;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The video instructions that work on one byte, half or word of each operand. */
final class ScalarVideo {
  static final String SYNTAX =
      """
      vadd|vsub|vabsdiff|vmin|vmax u32|s32 u32|s32 u32|s32 [sat] [add|min|max]
      vshl|vshr u32|s32 u32|s32 u32 [sat] clamp|wrap [add|min|max]
      vmad u32|s32 u32|s32 u32|s32 [po] [sat] [shr7|shr15]
      vset u32|s32 u32|s32 eq|ne|lt|le|gt|ge [add|min|max]
      """;

  private ScalarVideo() {}

  /** The part of a register that an operand selects. */
  private record Part(int position, int width, boolean negated) {
    static @Nullable Part parse(String selector) {
      boolean negated = selector.startsWith("-");
      String name = negated ? selector.substring(1) : selector;
      return switch (name) {
        case "" -> new Part(0, 32, negated);
        case "b0", "b1", "b2", "b3" -> new Part(8 * (name.charAt(1) - '0'), 8, negated);
        case "h0", "h1" -> new Part(16 * (name.charAt(1) - '0'), 16, negated);
        default -> null;
      };
    }

    boolean isWhole() {
      return width == 32;
    }

    long read(long register, Type type) {
      return Fields.extract(register, position, width, type.isSigned());
    }
  }

  static @Nullable Form build(Opcode opcode, List<String> selectors) {
    boolean multiplies = opcode.mnemonic().equals("vmad");
    List<Part> parts = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      Part part = Part.parse(i < selectors.size() ? selectors.get(i) : "");
      if (part == null || (part.negated() && (i == 0 || !multiplies || opcode.has("po")))) {
        return null;
      }
      parts.add(part);
    }
    boolean hasSecondStep = !opcode.choice("add", "min", "max").isEmpty();
    if (!parts.get(3).isWhole() || (!parts.get(0).isWhole() && (multiplies || hasSecondStep))) {
      return null;
    }
    return multiplies
        ? multiplyAdd(opcode, parts.get(1), parts.get(2), parts.get(3).negated())
        : twoSteps(opcode, parts.get(0), parts.get(1), parts.get(2));
  }

  private static Form twoSteps(Opcode opcode, Part target, Part left, Part right) {
    boolean compares = opcode.mnemonic().equals("vset");
    Type result = compares ? Type.U32 : opcode.type(0);
    Type leftType = opcode.type(compares ? 0 : 1);
    Type rightType = opcode.type(compares ? 1 : 2);
    LaneFunction operation = operation(opcode);
    boolean saturates = opcode.has("sat");
    String secondStep = opcode.choice("add", "min", "max");
    LaneFunction function =
        (a, b, c, _) -> {
          long value = operation.apply(left.read(a, leftType), right.read(b, rightType), 0, 0);
          value = saturates ? Fields.saturate(value, target.width(), result.isSigned()) : value;
          long combined =
              switch (secondStep) {
                case "add" -> value + c;
                case "min" -> Math.min(value, result.extend(c));
                case "max" -> Math.max(value, result.extend(c));
                default -> Fields.insert(c, target.position(), target.width(), value);
              };
          return combined & Fields.WORD;
        };
    return secondStep.isEmpty() && target.isWhole()
        ? Form.of(Unit.INTEGER, function, result, leftType, rightType)
        : Form.of(Unit.INTEGER, function, result, leftType, rightType, result);
  }

  /** The first step of a scalar or SIMD video instruction, on extended operands. */
  static LaneFunction operation(Opcode opcode) {
    boolean clamps = opcode.has("clamp");
    return switch (opcode.mnemonic().replace("2", "").replace("4", "")) {
      case "vadd" -> (a, b, _, _) -> a + b;
      case "vsub" -> (a, b, _, _) -> a - b;
      case "vavrg" -> (a, b, _, _) -> (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
      case "vabsdiff" -> (a, b, _, _) -> Math.abs(a - b);
      case "vmin" -> (a, b, _, _) -> Math.min(a, b);
      case "vmax" -> (a, b, _, _) -> Math.max(a, b);
      case "vshl" -> (a, b, _, _) -> a << BitOperations.amount(b, clamps);
      case "vshr" -> (a, b, _, _) -> a >> BitOperations.amount(b, clamps);
      default -> Comparisons.ofLongs(opcode);
    };
  }

  private static @Nullable Form multiplyAdd(
      Opcode opcode, Part left, Part right, boolean subtracts) {
    boolean negates = left.negated() != right.negated();
    if (negates && subtracts) {
      return null;
    }
    Type leftType = opcode.type(1);
    Type rightType = opcode.type(2);
    boolean signed = leftType.isSigned() || rightType.isSigned() || negates || subtracts;
    int plusOne = opcode.has("po") ? 1 : 0;
    int scale = opcode.has("shr7") ? 7 : opcode.has("shr15") ? 15 : 0;
    boolean saturates = opcode.has("sat");
    LaneFunction function =
        (a, b, c, _) -> {
          long product = left.read(a, leftType) * right.read(b, rightType);
          long addend = signed ? (int) c : c & Fields.WORD;
          long sum = (negates ? -product : product) + (subtracts ? -addend : addend) + plusOne;
          long value = signed ? sum >> scale : sum >>> scale;
          if (saturates) {
            value = !signed && value < 0 ? Fields.WORD : Fields.saturate(value, 32, signed);
          }
          return value & Fields.WORD;
        };
    return Form.of(Unit.INTEGER, function, opcode.type(0), leftType, rightType, opcode.type(0));
  }
}
