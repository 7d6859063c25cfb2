package assay.simulator.internal.time;

import static assay.simulator.internal.time.Parameter.ARITHMETIC_LATENCY;
import static assay.simulator.internal.time.Parameter.CONVERT_CYCLES;
import static assay.simulator.internal.time.Parameter.DOUBLE_CYCLES;
import static assay.simulator.internal.time.Parameter.ISSUE_CYCLES;
import static assay.simulator.internal.time.Parameter.LOGIC_CYCLES;
import static assay.simulator.internal.time.Parameter.MATRIX_CYCLES;
import static assay.simulator.internal.time.Parameter.MATRIX_LATENCY;
import static assay.simulator.internal.time.Parameter.MULTIPLY_CYCLES;
import static assay.simulator.internal.time.Parameter.PASS_CYCLES;
import static assay.simulator.internal.time.Parameter.SHARED_LATENCY;
import static assay.simulator.internal.time.Parameter.SPECIAL_CYCLES;
import static assay.simulator.internal.time.Parameter.SPECIAL_LATENCY;

import assay.ptx.Operand;
import assay.ptx.Statement;
import assay.reference.device.KernelInfo.Category;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What ptxas makes of one PTX instruction, on average.
 *
 * @param issues machine instructions
 * @param uses how often they take {@code pipe}
 * @param delays how many times {@code latency} passes until the result is there
 */
record Cost(double issues, Parameter pipe, double uses, Parameter latency, double delays) {
  static final Cost FREE = plain(0, 0);
  static final Cost MOVE = plain(0.7, 1);

  /** About half of them can be operands, and need no load. */
  static final Cost PARAMETER = plain(0.5, 0);

  private static final Pattern SHAPE = Pattern.compile("\\.m(\\d+)n(\\d+)k(\\d+)");
  private static final Pattern TYPE = Pattern.compile("\\.((?:[sufb]|bf|tf)\\d+|e\\dm\\d)");

  /** The products of an m16n8k16. */
  private static final double MATRIX_UNIT = 16 * 8 * 16;

  static Cost of(Statement statement, Category category) {
    return switch (category) {
      case MOVE -> move(statement);
      case INTEGER -> integer(statement);
      case FLOAT -> floating(statement);
      case DOUBLE -> new Cost(1, DOUBLE_CYCLES, 1, ARITHMETIC_LATENCY, 2);
      case SPECIAL -> special(statement);
      case CONVERT -> conversion(statement.opcode());
      case MATRIX -> matrix(statement.opcode());
      case WARP -> new Cost(1, PASS_CYCLES, 1, SHARED_LATENCY, 1);
      case GLOBAL_MEMORY, SHARED_MEMORY, LOCAL_MEMORY, GENERIC_MEMORY, ATOMIC ->
          access(statement.mnemonic().equals("cp") ? 2.5 : 1);
      case SYNCHRONIZE, CONTROL -> plain(1, 0);
    };
  }

  /** The passes and a cache's latency depend on the addresses. */
  private static Cost access(double issues) {
    return new Cost(issues, ISSUE_CYCLES, 0, SHARED_LATENCY, 1);
  }

  /** Instructions that either of two pipes can take, so that only issue limits them. */
  private static Cost plain(double issues, double depth) {
    return new Cost(issues, ISSUE_CYCLES, 0, ARITHMETIC_LATENCY, depth);
  }

  private static Cost on(Parameter pipe, double issues) {
    return new Cost(issues, pipe, issues, ARITHMETIC_LATENCY, Math.min(issues, 2));
  }

  private static Cost move(Statement statement) {
    List<Operand> operands = statement.operands();
    if (statement.opcode().startsWith("ld.const")) {
      return access(1);
    }
    boolean packs = operands.size() > 1 && operands.get(1) instanceof Operand.Vector;
    return packs && statement.opcode().equals("mov.b32") ? on(LOGIC_CYCLES, 1) : FREE;
  }

  private static Cost integer(Statement statement) {
    String opcode = statement.opcode();
    int words = opcode.endsWith("64") ? 2 : 1;
    boolean byConstant = statement.operands().getLast() instanceof Operand.Int;
    return switch (statement.mnemonic()) {
      case "add", "sub", "addc", "subc", "neg" -> plain(words, words == 2 ? 1.3 : 1);
      case "mul", "mad", "madc", "mul24", "mad24", "dp4a", "dp2a" ->
          words == 2
              ? new Cost(4, MULTIPLY_CYCLES, 4, ARITHMETIC_LATENCY, 3)
              : new Cost(1, MULTIPLY_CYCLES, opcode.contains(".lo") ? 1 : 2, ARITHMETIC_LATENCY, 1);
      case "shl" -> byConstant ? plain(words, 1) : on(LOGIC_CYCLES, words);
      case "div", "rem" -> integerDivision(byConstant, words);
      case "popc", "clz", "brev", "bfind" -> new Cost(1, SPECIAL_CYCLES, 1, SPECIAL_LATENCY, 1);
      case "bfe", "bfi" -> on(LOGIC_CYCLES, 1.5);
      default -> on(LOGIC_CYCLES, words);
    };
  }

  private static Cost integerDivision(boolean byConstant, int words) {
    return byConstant
        ? plain(4 * words, 3 * words)
        : new Cost(22 * words, SPECIAL_CYCLES, 3, ARITHMETIC_LATENCY, 28 * words);
  }

  private static Cost floating(Statement statement) {
    return switch (statement.mnemonic()) {
      case "add", "sub", "mul", "fma", "mad" ->
          statement.opcode().endsWith("f32")
              ? plain(1, 1)
              : new Cost(1, MULTIPLY_CYCLES, 0.85, ARITHMETIC_LATENCY, 1.5);
      case "neg", "abs" -> FREE;
      default -> on(LOGIC_CYCLES, 1);
    };
  }

  private static Cost special(Statement statement) {
    String opcode = statement.opcode();
    if (!opcode.matches(".*\\.b?f\\d+(x2)?")) {
      return integer(statement);
    }
    if (opcode.endsWith("f64")) {
      return new Cost(20, DOUBLE_CYCLES, 10, ARITHMETIC_LATENCY, 30);
    }
    return opcode.contains(".approx") || opcode.contains(".full")
        ? new Cost(opcode.contains(".ftz") ? 1 : 4, SPECIAL_CYCLES, 1, SPECIAL_LATENCY, 1)
        : new Cost(11, SPECIAL_CYCLES, 2, ARITHMETIC_LATENCY, 16);
  }

  private static Cost conversion(String opcode) {
    List<String> types = TYPE.matcher(opcode).results().map(type -> type.group(1)).toList();
    String to = types.isEmpty() ? "" : types.getFirst();
    String from = types.isEmpty() ? "" : types.getLast();
    if (to.matches("[su].*") && from.matches("[su].*")) {
      boolean widens = Integer.parseInt(to.substring(1)) > Integer.parseInt(from.substring(1));
      return widens && from.startsWith("s") ? on(LOGIC_CYCLES, 1) : FREE;
    }
    if (to.equals("f32") && from.endsWith("f16")) {
      return from.equals("f16") ? on(MULTIPLY_CYCLES, 1) : plain(1, 1);
    }
    boolean packs = from.equals("f32") && to.matches("b?f16|tf32|e.*");
    return packs || from.startsWith("e") || (to.equals("f32") && from.matches("[su]32"))
        ? on(CONVERT_CYCLES, 1)
        : new Cost(1, SPECIAL_CYCLES, 1, SPECIAL_LATENCY, 1);
  }

  private static Cost matrix(String opcode) {
    Matcher shape = SHAPE.matcher(opcode);
    if (!opcode.matches("(w|wg)?mma.*")
        || !shape.find()
        || opcode.matches("wmma\\.(load|store).*")) {
      return access(1);
    }
    // A warp has a quarter of a wgmma, and a sparse product skips half of its terms.
    double products = (opcode.startsWith("wgmma") ? 0.25 : 1) * (opcode.contains(".sp") ? 0.5 : 1);
    for (int side = 1; side <= 3; side++) {
      products *= Integer.parseInt(shape.group(side));
    }
    // A tensor core takes the same bytes in a cycle, whatever their type.
    double width =
        opcode.contains("tf32") ? 2 : opcode.matches(".*\\.([su][48]|e\\dm\\d).*") ? 0.5 : 1;
    double units = products * width / MATRIX_UNIT;
    return new Cost(Math.ceil(units), MATRIX_CYCLES, units, MATRIX_LATENCY, Math.sqrt(units));
  }
}
