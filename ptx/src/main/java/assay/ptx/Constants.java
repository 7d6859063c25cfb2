package assay.ptx;

import java.util.Locale;

/** Parses numbers and constant expressions. */
final class Constants {
  /** Nesting beyond this is refused, so that no input can overflow the parser's stack. */
  static final int DEEPEST = 200;

  private final Lexer lexer;

  Constants(Lexer lexer) {
    this.lexer = lexer;
  }

  long integer() {
    return asInteger(expression(0, 0)).value();
  }

  /** An {@link Operand.Int} or an {@link Operand.Real}. */
  Operand number() {
    return expression(0, 0);
  }

  /** The rest of an expression whose leading {@code -} or {@code !} has been taken. */
  Operand numberAfter(String prefix) {
    return continued(prefixed(prefix, unary(0)), 0, 0);
  }

  /** An integer literal alone, for where an operator or a bracket may follow it. */
  long literalInteger() {
    return asInteger(literal(lexer.take(Lexer.Kind.NUMBER, "a number"))).value();
  }

  /** The {@code + 4} or {@code - 4} after a name, or 0. */
  long offset() {
    return lexer.at("+") || lexer.at("-") ? integer() : 0;
  }

  private Operand expression(int precedence, int depth) {
    return continued(unary(depth), precedence, depth);
  }

  private Operand continued(Operand first, int precedence, int depth) {
    Operand left = first;
    for (int next = precedence(); next > precedence; next = precedence()) {
      String operator = lexer.take();
      Operand.Int right = asInteger(expression(next, depth + 1));
      if (right.value() == 0 && (operator.equals("/") || operator.equals("%"))) {
        throw lexer.error("a constant is divided by zero");
      }
      left = IntegerOperators.apply(operator, asInteger(left), right);
    }
    if (precedence == 0 && lexer.accept("?")) {
      Operand ifTrue = expression(0, depth + 1);
      lexer.expect(":");
      Operand ifFalse = expression(0, depth + 1);
      return asInteger(left).value() != 0 ? ifTrue : ifFalse;
    }
    return left;
  }

  private int precedence() {
    if (lexer.kind() != Lexer.Kind.PUNCTUATION) {
      return 0;
    }
    return switch (lexer.text()) {
      case "||" -> 1;
      case "&&" -> 2;
      case "|" -> 3;
      case "^" -> 4;
      case "&" -> 5;
      case "==", "!=" -> 6;
      case "<", ">", "<=", ">=" -> 7;
      case "<<", ">>" -> 8;
      case "+", "-" -> 9;
      case "*", "/", "%" -> 10;
      default -> 0;
    };
  }

  private Operand unary(int depth) {
    if (depth > DEEPEST) {
      throw lexer.error("an expression is nested too deeply");
    }
    if (lexer.kind() == Lexer.Kind.NUMBER) {
      return literal(lexer.take());
    }
    if (lexer.accept("WARP_SZ")) {
      return new Operand.Int(Integer.SIZE, false);
    }
    if (lexer.accept("(")) {
      if (lexer.at(".u64") || lexer.at(".s64")) {
        String type = lexer.take();
        lexer.expect(")");
        return prefixed(type, unary(depth + 1));
      }
      Operand inner = expression(0, depth + 1);
      lexer.expect(")");
      return inner;
    }
    if (lexer.at("-") || lexer.at("+") || lexer.at("~") || lexer.at("!")) {
      String operator = lexer.take();
      return prefixed(operator, unary(depth + 1));
    }
    throw lexer.expected("a number");
  }

  private Operand prefixed(String operator, Operand value) {
    if (operator.equals("-") && value instanceof Operand.Real(long bits, boolean single)) {
      return new Operand.Real(bits ^ (single ? 1L << 31 : Long.MIN_VALUE), single);
    }
    return operator.equals("+") ? value : IntegerOperators.apply(operator, asInteger(value));
  }

  private Operand.Int asInteger(Operand value) {
    if (value instanceof Operand.Int integer) {
      return integer;
    }
    throw lexer.error("expected an integer, found a floating-point number");
  }

  private Operand literal(String token) {
    String text = token.toLowerCase(Locale.ROOT);
    try {
      if (text.startsWith("0f") || text.startsWith("0d")) {
        boolean single = text.charAt(1) == 'f';
        if (text.length() != (single ? 10 : 18)) {
          throw lexer.error("'" + token + "' needs " + (single ? 8 : 16) + " hex digits");
        }
        return new Operand.Real(Long.parseUnsignedLong(text.substring(2), 16), single);
      }
      boolean unsigned = text.endsWith("u");
      String digits = unsigned ? text.substring(0, text.length() - 1) : text;
      if (text.startsWith("0x") || text.startsWith("0b")) {
        int radix = text.charAt(1) == 'x' ? 16 : 2;
        return typed(Long.parseUnsignedLong(digits.substring(2), radix), unsigned);
      }
      if (text.contains(".") || text.contains("e")) {
        return new Operand.Real(Double.doubleToRawLongBits(Double.parseDouble(text)), false);
      }
      return typed(Long.parseUnsignedLong(digits, text.startsWith("0") ? 8 : 10), unsigned);
    } catch (NumberFormatException e) {
      throw lexer.error("'" + token + "' is not a number that fits 64 bits");
    }
  }

  private static Operand.Int typed(long bits, boolean suffixed) {
    return new Operand.Int(bits, suffixed || bits < 0);
  }
}
