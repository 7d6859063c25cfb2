package assay.reference;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A C integer expression in M, K and N, in 64 bits, with {@code min} and {@code max}. */
public final class Expression {
  private final String text;
  private final ExpressionParser.Node root;
  private final List<Long> constants;

  private Expression(String text) {
    var parser = new ExpressionParser(text);
    this.text = text;
    root = parser.parse();
    constants = parser.constants();
  }

  /** Throws {@link BadInputException}, naming the column, if the text is not an expression. */
  public static Expression parse(String text) {
    return new Expression(text.strip());
  }

  /** Throws {@link BadInputException} on overflow or division by zero. */
  public long evaluate(long m, long k, long n) {
    try {
      return root.evaluate(m, k, n);
    } catch (ArithmeticException e) {
      throw new BadInputException(
          "'%s' has no value at M = %s, K = %s, N = %s: %s"
              .formatted(text, m, k, n, e.getMessage()),
          e);
    }
  }

  /** Whether the text mentions {@code variable}, one of M, K and N. */
  public boolean uses(char variable) {
    return Pattern.compile("\\b" + variable + "\\b").matcher(text).find();
  }

  /** The literals in the text, in order. */
  public List<Long> constants() {
    return constants;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Expression expression && text.equals(expression.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }
}
