package assay.ptx;

import assay.ptx.Operand.Int;

/** The operators of constant expressions, with the rules for signs that ptxas follows. */
final class IntegerOperators {
  private IntegerOperators() {}

  /** A divisor must not be zero. */
  static Int apply(String operator, Int left, Int right) {
    long a = left.value();
    long b = right.value();
    boolean either = left.unsigned() || right.unsigned();
    int order = either ? Long.compareUnsigned(a, b) : Long.compare(a, b);
    return switch (operator) {
      case "||" -> truth(a != 0 || b != 0);
      case "&&" -> truth(a != 0 && b != 0);
      case "==" -> truth(order == 0);
      case "!=" -> truth(order != 0);
      case "<" -> truth(order < 0);
      case ">" -> truth(order > 0);
      case "<=" -> truth(order <= 0);
      case ">=" -> truth(order >= 0);
      case "|" -> new Int(a | b, either);
      case "^" -> new Int(a ^ b, either);
      case "&" -> new Int(a & b, either);
      case "<<" -> new Int(a << b, left.unsigned());
      case ">>" -> new Int(left.unsigned() ? a >>> b : a >> b, left.unsigned());
      case "+" -> new Int(a + b, either);
      case "-" -> new Int(a - b, either);
      case "*" -> new Int(a * b, either);
      case "/" -> new Int(either ? Long.divideUnsigned(a, b) : a / b, either);
      case "%" -> new Int(Long.remainderUnsigned(a, b), true);
      default -> throw new IllegalArgumentException(operator);
    };
  }

  static Int apply(String operator, Int operand) {
    long a = operand.value();
    return switch (operator) {
      case "-" -> new Int(-a, operand.unsigned());
      case "~" -> new Int(~a, true);
      case "!" -> truth(a == 0);
      case ".u64" -> new Int(a, true);
      case ".s64" -> new Int(a, false);
      default -> operand;
    };
  }

  private static Int truth(boolean holds) {
    return new Int(holds ? 1 : 0, false);
  }
}
