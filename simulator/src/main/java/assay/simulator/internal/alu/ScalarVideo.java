package assay.simulator.internal.alu;

import assay.ptx.Type;
import assay.reference.device.KernelInfo.Category;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The video instructions that work on one byte, half or word of each operand.
 *
 * <p>An H100 has none of them. ptxas builds them from other instructions, with results that depart
 * from the manual in the places marked below. This class follows the hardware.
 */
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

    /** Departure: {@code h1} takes the value's upper half, not its lower one. */
    long merge(long register, long value) {
      return Fields.insert(register, position, width, width == 16 ? value >> position : value);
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
    boolean shifts = opcode.mnemonic().startsWith("vsh");
    boolean sums = opcode.mnemonic().equals("vadd") || opcode.mnemonic().equals("vsub");
    Type third = compares ? leftType : result;
    LaneFunction function =
        (a, b, c, _) -> {
          long value = operation.apply(left.read(a, leftType), right.read(b, rightType), 0, 0);
          if (saturates && shifts) {
            // Departure: 34 bits are kept, and saturate to a word whatever the destination's part.
            value =
                (int) Fields.saturate(Fields.extract(value, 0, 34, true), 32, result.isSigned());
          } else if (saturates) {
            value = saturate(value, target.width(), result.isSigned());
          }
          // Departure: a sum is cut to a signed word before it is compared.
          value = sums ? (int) value : value;
          long other = third.extend(c);
          boolean less = third.isSigned() ? value < other : Long.compareUnsigned(value, other) < 0;
          long combined =
              switch (secondStep) {
                case "add" -> value + c;
                case "min" -> less ? value : c;
                case "max" -> less ? c : value;
                default -> target.merge(c, value);
              };
          return combined & Fields.WORD;
        };
    return secondStep.isEmpty() && target.isWhole()
        ? Form.of(Category.INTEGER, function, result, leftType, rightType)
        : Form.of(Category.INTEGER, function, result, leftType, rightType, result);
  }

  private static long saturate(long value, int width, boolean signed) {
    if (width < 32) {
      // Departure: a negative value becomes the greatest.
      return Fields.saturate(value < 0 ? Long.MAX_VALUE : value, width, signed);
    }
    // Departure: an unsigned word saturates only at zero.
    return signed ? Fields.saturate(value, 32, true) : Math.max(value, 0);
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
          // Departure: whole words are signed, whatever their type.
          long product = (long) (int) left.read(a, leftType) * (int) right.read(b, rightType);
          long addend = (int) c;
          long sum = (negates ? -product : product) + (subtracts ? -addend : addend) + plusOne;
          long value = signed ? sum >> scale : sum >>> scale;
          value = saturates ? Fields.saturate(value, 32, signed) : value;
          return value & Fields.WORD;
        };
    return Form.of(Category.INTEGER, function, opcode.type(0), leftType, rightType, opcode.type(0));
  }
}
