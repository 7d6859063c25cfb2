package assay.reference;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads an {@link Expression} by precedence climbing. */
final class ExpressionParser {
  /** These two bound the stack that parsing and evaluation need. */
  private static final int MAX_LENGTH = 2000;

  private static final int MAX_NESTING = 64;

  /** C's binary operators, loosest first. */
  private static final List<List<String>> LEVELS =
      List.of(
          List.of("||"),
          List.of("&&"),
          List.of("|"),
          List.of("^"),
          List.of("&"),
          List.of("==", "!="),
          List.of("<", "<=", ">", ">="),
          List.of("<<", ">>"),
          List.of("+", "-"),
          List.of("*", "/", "%"));

  private static final Pattern TOKEN =
      Pattern.compile("\\s*(\\w+|\\|\\||&&|[=!<>]=|<<|>>|.|$)", Pattern.DOTALL);

  interface Node {
    long evaluate(long m, long k, long n);
  }

  private final String text;
  private final Matcher tokens;
  private final List<Long> constants = new ArrayList<>();
  private String token = "";
  private int column;
  private int nesting;

  ExpressionParser(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new BadInputException("an expression may have at most " + MAX_LENGTH + " characters");
    }
    this.text = text;
    tokens = TOKEN.matcher(text);
  }

  Node parse() {
    advance();
    Node root = conditional();
    if (!token.isEmpty()) {
      throw expected("an operator");
    }
    return root;
  }

  List<Long> constants() {
    return List.copyOf(constants);
  }

  private Node conditional() {
    Node condition = binary(0);
    if (!accept("?")) {
      return condition;
    }
    Node yes = nested(this::conditional);
    require(":");
    Node no = nested(this::conditional);
    return (m, k, n) -> (condition.evaluate(m, k, n) != 0 ? yes : no).evaluate(m, k, n);
  }

  private Node binary(int level) {
    if (level == LEVELS.size()) {
      return unary();
    }
    Node left = binary(level + 1);
    while (LEVELS.get(level).contains(token)) {
      String operator = token;
      advance();
      left = combine(operator, left, binary(level + 1));
    }
    return left;
  }

  private Node unary() {
    LongUnaryOperator operator =
        switch (token) {
          case "-" -> Math::negateExact;
          case "+" -> a -> a;
          case "~" -> a -> ~a;
          case "!" -> a -> truth(a == 0);
          default -> null;
        };
    if (operator == null) {
      return primary();
    }
    advance();
    Node operand = nested(this::unary);
    return (m, k, n) -> operator.applyAsLong(operand.evaluate(m, k, n));
  }

  private Node primary() {
    if (accept("(")) {
      Node inner = nested(this::conditional);
      require(")");
      return inner;
    }
    if (token.equals("min") || token.equals("max")) {
      return call(token);
    }
    Node leaf =
        switch (token) {
          case "M" -> (m, _, _) -> m;
          case "K" -> (_, k, _) -> k;
          case "N" -> (_, _, n) -> n;
          case "true" -> (_, _, _) -> 1;
          case "false" -> (_, _, _) -> 0;
          default -> literal();
        };
    advance();
    return leaf;
  }

  private Node call(String function) {
    advance();
    require("(");
    Node result = nested(this::conditional);
    require(",");
    do {
      result = combine(function, result, nested(this::conditional));
    } while (accept(","));
    require(")");
    return result;
  }

  private Node literal() {
    long value;
    try {
      value = Long.decode(token.replaceFirst("(?<=\\w)[uUlL]{1,3}$", ""));
    } catch (NumberFormatException _) {
      throw expected("a 64-bit integer, M, K, N, min or max");
    }
    constants.add(value);
    return (_, _, _) -> value;
  }

  private static Node combine(String operator, Node left, Node right) {
    if (operator.equals("&&")) {
      return (m, k, n) -> truth(left.evaluate(m, k, n) != 0 && right.evaluate(m, k, n) != 0);
    }
    if (operator.equals("||")) {
      return (m, k, n) -> truth(left.evaluate(m, k, n) != 0 || right.evaluate(m, k, n) != 0);
    }
    LongBinaryOperator function = function(operator);
    return (m, k, n) -> function.applyAsLong(left.evaluate(m, k, n), right.evaluate(m, k, n));
  }

  private static LongBinaryOperator function(String operator) {
    return switch (operator) {
      case "|" -> (a, b) -> a | b;
      case "^" -> (a, b) -> a ^ b;
      case "&" -> (a, b) -> a & b;
      case "==" -> (a, b) -> truth(a == b);
      case "!=" -> (a, b) -> truth(a != b);
      case "<" -> (a, b) -> truth(a < b);
      case "<=" -> (a, b) -> truth(a <= b);
      case ">" -> (a, b) -> truth(a > b);
      case ">=" -> (a, b) -> truth(a >= b);
      case "<<" -> (a, b) -> Math.multiplyExact(a, 1L << shiftCount(b, Long.SIZE - 2));
      case ">>" -> (a, b) -> a >> shiftCount(b, Long.SIZE - 1);
      case "+" -> Math::addExact;
      case "-" -> Math::subtractExact;
      case "*" -> Math::multiplyExact;
      case "/" -> (a, b) -> Math.divideExact(a, divisor(b));
      case "%" -> (a, b) -> a % divisor(b);
      case "min" -> Math::min;
      case "max" -> Math::max;
      default -> throw new IllegalArgumentException(operator);
    };
  }

  private static int shiftCount(long count, int most) {
    if (count < 0 || count > most) {
      throw new ArithmeticException("shift by " + count);
    }
    return (int) count;
  }

  private static long divisor(long value) {
    if (value == 0) {
      throw new ArithmeticException("division by zero");
    }
    return value;
  }

  private static long truth(boolean condition) {
    return condition ? 1 : 0;
  }

  private Node nested(Supplier<Node> inner) {
    if (++nesting > MAX_NESTING) {
      throw new BadInputException("an expression may nest at most " + MAX_NESTING + " deep");
    }
    Node node = inner.get();
    nesting--;
    return node;
  }

  private void advance() {
    boolean found = tokens.find();
    token = found ? tokens.group(1) : "";
    column = (found ? tokens.start(1) : text.length()) + 1;
  }

  private boolean accept(String wanted) {
    boolean found = token.equals(wanted);
    if (found) {
      advance();
    }
    return found;
  }

  private void require(String wanted) {
    if (!accept(wanted)) {
      throw expected("'" + wanted + "'");
    }
  }

  private BadInputException expected(String what) {
    String found = token.isEmpty() ? "the end" : "'" + token + "'";
    return new BadInputException(
        "in '%s' at column %s: expected %s, but found %s".formatted(text, column, what, found));
  }
}
