package assay.ptx.reading;

import assay.ptx.Operand;
import assay.ptx.Statement;
import assay.ptx.Symbol;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The comparisons in a kernel that depend on its scalar arguments and its grid alone, such as
 * {@code K % 96 == 32}. They can be worked out without a launch, though not to PTX's every rule.
 */
public final class ScalarComparisons {
  private static final Pattern INTEGER_TYPE = Pattern.compile(".*\\.([sub](16|32|64)|pred)");

  /** Computes the slot {@code result} from three others. */
  private record Operation(Arithmetic arithmetic, int result, int a, int b, int c) {}

  private interface Arithmetic {
    long apply(long a, long b, long c);
  }

  /** By a register's symbol, an input's name or a constant's value. */
  private final Map<Object, Integer> slots = new HashMap<>();

  private final List<Operation> operations = new ArrayList<>();
  private final List<Operation> compared = new ArrayList<>();

  /** {@code inputs} names the parameters and special registers, such as %ntid.x, that are known. */
  public ScalarComparisons(Symbol.Function entry, List<String> inputs) {
    inputs.forEach(name -> slots.put(name, slots.size()));
    // The last block stands for all, since it always runs.
    for (String axis : List.of("x", "y", "z")) {
      add("sub.s32", "%ctaid." + axis, List.of("%nctaid." + axis, 1L));
    }
    // A register that is set twice belongs to a loop or to two branches.
    Map<Symbol, Long> definitions =
        entry.body.stream()
            .flatMap(each -> each.symbols(each.results()).stream())
            .collect(Collectors.groupingBy(symbol -> symbol, Collectors.counting()));
    for (Statement statement : entry.body) {
      List<Symbol> results = statement.symbols(statement.results());
      boolean settled =
          statement.guard() == null
              && results.size() == 1
              && definitions.getOrDefault(results.getFirst(), 0L) == 1;
      if (settled && INTEGER_TYPE.matcher(statement.opcode()).matches()) {
        add(
            statement.opcode(),
            results.getFirst(),
            statement.sources().stream().map(operand -> keyOf(statement, operand)).toList());
      }
    }
  }

  private static Object keyOf(Statement statement, Operand operand) {
    return switch (operand) {
      case Operand.Int(long value, _) -> value;
      case Operand.Address(String base, long offset) when base != null && offset == 0 -> base;
      case Operand.Name name when name.equals(Operand.Name.of(name.name())) ->
          Objects.requireNonNullElse(statement.scope().find(name.name()), name.name());
      default -> operand;
    };
  }

  private void add(String opcode, Object result, List<Object> operands) {
    int[] sources = operands.stream().mapToInt(this::slotOf).toArray();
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
  private int slotOf(Object operand) {
    if (operand instanceof Long value && !slots.containsKey(operand)) {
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

  public int count() {
    return compared.size();
  }

  /** For each comparison, the sign of its left side less its right. */
  public int[] signs(long[] inputs) {
    long[] values = Arrays.copyOf(inputs, slots.size());
    for (Operation op : operations) {
      values[op.result] = op.arithmetic.apply(values[op.a], values[op.b], values[op.c]);
    }
    return compared.stream().mapToInt(op -> Long.signum(values[op.a] - values[op.b])).toArray();
  }
}
