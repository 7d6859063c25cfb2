package assay.golden.internal.harness.kernel;

import assay.files.internal.kernel.Formula;
import assay.files.internal.kernel.Parameter;
import assay.golden.internal.generate.Sizes;
import assay.reference.BadInputException;
import assay.reference.Expression;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ToIntFunction;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The comparisons in a kernel that depend on its scalar arguments and its grid alone, such as
 * {@code K % 96 == 32}. They can be worked out for any shape without a launch. They only steer the
 * search, so a misread one costs time and never a verdict.
 */
final class Comparisons {
  private static final Pattern STATEMENT =
      Pattern.compile("(@!?%\\w+\\s+)?\\b([a-z][\\w.:]*+)\\s++(%\\w+)\\s*,([^;]*+);");
  private static final Pattern PARAMETER = Pattern.compile("([\\w$]+)\\s*(\\[\\d*])?\\s*(,|$)");
  private static final Pattern INTEGER_TYPE = Pattern.compile(".*\\.([sub](16|32|64)|pred)");

  /** Computes the slot {@code result} from three others. */
  private record Operation(Arithmetic arithmetic, int result, int a, int b, int c) {}

  private interface Arithmetic {
    long apply(long a, long b, long c);
  }

  private final Map<String, Integer> slots = new HashMap<>();
  private final List<Operation> operations = new ArrayList<>();
  private final List<Operation> compared = new ArrayList<>();

  /** The argument that each of the first slots holds. */
  private final List<Formula> arguments = new ArrayList<>();

  Comparisons(
      String ptx,
      String entry,
      List<Parameter> parameters,
      List<Formula> grid,
      List<Formula> block) {
    Matcher header =
        Pattern.compile("\\.entry\\s+" + Pattern.quote(entry) + "\\s*\\(([^)]*)\\)").matcher(ptx);
    if (!header.find()) {
      return;
    }
    List<String> names =
        PARAMETER.matcher(header.group(1).strip()).results().map(match -> match.group(1)).toList();
    for (int i = 0; i < Math.min(names.size(), parameters.size()); i++) {
      if (parameters.get(i) instanceof Parameter.Computed computed) {
        addArgument("[" + names.get(i) + "]", computed.value());
      }
    }
    for (int i = 0; i < grid.size(); i++) {
      addArgument("%nctaid." + "xyz".charAt(i), grid.get(i));
      addArgument("%ntid." + "xyz".charAt(i), block.get(i));
    }
    // The last block stands for all, since it always runs.
    for (int i = 0; i < grid.size(); i++) {
      add("sub.s32", "%ctaid." + "xyz".charAt(i), "%nctaid." + "xyz".charAt(i) + ", 1");
    }
    Matcher next = Pattern.compile("\\.(entry|func)\\s").matcher(ptx);
    String body =
        ptx.substring(header.end(), next.find(header.end()) ? next.start() : ptx.length());
    List<MatchResult> statements =
        STATEMENT.matcher(body.replaceAll("//.*", "")).results().toList();
    // A register that is set twice belongs to a loop or to two branches.
    Map<String, Long> definitions =
        statements.stream().collect(Collectors.groupingBy(s -> s.group(3), Collectors.counting()));
    for (MatchResult statement : statements) {
      boolean settled =
          statement.group(1) == null && definitions.getOrDefault(statement.group(3), 0L) == 1;
      if (settled && INTEGER_TYPE.matcher(statement.group(2)).matches()) {
        add(statement.group(2), statement.group(3), statement.group(4));
      }
    }
  }

  private void addArgument(String name, Formula value) {
    slots.put(name, arguments.size());
    arguments.add(value);
  }

  private void add(String opcode, String result, String operands) {
    int[] sources =
        Pattern.compile(",")
            .splitAsStream(operands)
            .mapToInt(text -> slotOf(text.strip()))
            .toArray();
    Arithmetic arithmetic = arithmetic(opcode);
    if (arithmetic == null
        || sources.length == 0
        || Arrays.stream(sources).anyMatch(slot -> slot < 0)) {
      return;
    }
    boolean narrow = opcode.endsWith("32") && !opcode.contains("wide") && !opcode.contains("64");
    int[] three = Arrays.copyOf(sources, 3);
    var operation =
        new Operation(
            narrow ? (a, b, c) -> (int) arithmetic.apply(a, b, c) : arithmetic,
            slots.size(),
            three[0],
            three[1],
            three[2]);
    slots.put(result, operation.result);
    operations.add(operation);
    if (opcode.startsWith("setp")) {
      compared.add(operation);
    }
  }

  /** −1 for an operand that depends on anything but the arguments. */
  private int slotOf(String operand) {
    if (!slots.containsKey(operand) && operand.matches("-?[1-9]\\d{0,17}|0|0x\\p{XDigit}{1,15}")) {
      long value = Long.decode(operand);
      operations.add(new Operation((_, _, _) -> value, slots.size(), 0, 0, 0));
      slots.put(operand, slots.size());
    }
    return slots.getOrDefault(operand, -1);
  }

  private static @Nullable Arithmetic arithmetic(String opcode) {
    long mask = opcode.endsWith("u32") ? 0xffffffffL : -1;
    String name =
        opcode.replaceFirst("\\.(lo|wide)\\.", ".").replaceFirst("(\\.([sub]\\d+|pred))+$", "");
    return switch (name) {
      case "ld.param", "mov", "cvt" -> (a, _, _) -> a;
      case "add" -> (a, b, _) -> a + b;
      case "sub" -> (a, b, _) -> a - b;
      case "neg" -> (a, _, _) -> -a;
      case "mul" -> (a, b, _) -> (a & mask) * (b & mask);
      case "mul.hi" ->
          (a, b, _) ->
              opcode.endsWith("64") ? Math.multiplyHigh(a, b) : ((a & mask) * (b & mask)) >> 32;
      case "mad" -> (a, b, c) -> a * b + c;
      case "div" -> (a, b, _) -> b == 0 ? 0 : a / b;
      case "rem" -> (a, b, _) -> b == 0 ? 0 : a % b;
      case "min" -> (a, b, _) -> Math.min(a, b);
      case "max" -> (a, b, _) -> Math.max(a, b);
      case "and" -> (a, b, _) -> a & b;
      case "or" -> (a, b, _) -> a | b;
      case "xor" -> (a, b, _) -> a ^ b;
      case "not" -> (a, _, _) -> ~a;
      case "shl" -> (a, b, _) -> a << b;
      case "shr" -> (a, b, _) -> opcode.endsWith("u64") ? a >>> b : (a & mask) >> b;
      case "bfe" -> (a, b, c) -> (a >> b) & ((1L << c) - 1);
      case "selp" -> (a, b, c) -> c != 0 ? a : b;
      case "setp.eq" -> (a, b, _) -> a == b ? -1 : 0;
      case "setp.ne" -> (a, b, _) -> a != b ? -1 : 0;
      case "setp.lt" -> (a, b, _) -> (a & mask) < (b & mask) ? -1 : 0;
      case "setp.le" -> (a, b, _) -> (a & mask) <= (b & mask) ? -1 : 0;
      case "setp.gt" -> (a, b, _) -> (a & mask) > (b & mask) ? -1 : 0;
      case "setp.ge" -> (a, b, _) -> (a & mask) >= (b & mask) ? -1 : 0;
      default -> null;
    };
  }

  /** For each comparison, the sign of its left side less its right, as a function of the shape. */
  List<ToIntFunction<Sizes>> signs(Map<String, Long> named) {
    List<Expression> bound = arguments.stream().map(formula -> formula.bind(named)).toList();
    long[] values = new long[slots.size()];
    var last = new AtomicReference<@Nullable Sizes>();
    return compared.stream()
        .<ToIntFunction<Sizes>>map(
            comparison ->
                sizes -> {
                  if (!sizes.equals(last.getAndSet(sizes))) {
                    evaluate(bound, sizes, values);
                  }
                  return Long.signum(values[comparison.a] - values[comparison.b]);
                })
        .toList();
  }

  /**
   * The search passes through shapes that are not claimed, where an expression may have no value.
   */
  static long valueAt(Expression expression, Sizes sizes) {
    try {
      return expression.evaluate(sizes.m(), sizes.k(), sizes.n());
    } catch (BadInputException _) {
      return 0;
    }
  }

  private void evaluate(List<Expression> bound, Sizes sizes, long[] values) {
    for (int i = 0; i < bound.size(); i++) {
      values[i] = valueAt(bound.get(i), sizes);
    }
    for (Operation op : operations) {
      values[op.result] = op.arithmetic.apply(values[op.a], values[op.b], values[op.c]);
    }
  }
}
