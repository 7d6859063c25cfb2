package assay.files.formula;

import assay.files.io.Json;
import assay.reference.BadInputException;
import assay.reference.Expression;
import assay.reference.format.Format;
import assay.reference.support.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An expression that may use, beside M, K and N, names whose values come later. */
public final class Formula {
  public static final Set<String> OF_FORMAT = Set.of("BITS", "GROUP");

  private static final Pattern NAME =
      Pattern.compile("\\b(BITS|GROUP|CALL|B|E|[A-Za-z_]\\w*\\.pitch)\\b");

  private static final Pattern CHOICE =
      Pattern.compile("[=!]=|(?<![<>])[<>]=?(?![<>])|\\bm(in|ax)\\s*\\(");

  private final String text;
  private final Set<String> names = new TreeSet<>();

  /** The expression with each name replaced by a 1 of the same width, so that columns hold. */
  private final Expression outline;

  private Formula(String text) {
    this.text = text;
    NAME.matcher(text).results().forEach(match -> names.add(match.group()));
    outline =
        Expression.parse(
            NAME.matcher(text).replaceAll(name -> "1" + " ".repeat(name.group().length() - 1)));
  }

  public static Formula parse(String text) {
    return new Formula(text.strip());
  }

  /** Reads a size. Scripts write whole numbers as 128.0 too. */
  public static Formula read(Json json) {
    return json.text().strip().matches("\\d+(\\.\\d+|(\\.\\d+)?[eE][-+]?\\d+)")
        ? parse(Long.toString(json.toLong()))
        : json.as(Formula::parse);
  }

  public static Map<String, Long> valuesOf(Format format) {
    return Map.of("BITS", (long) format.bits(), "GROUP", (long) format.group());
  }

  /** Returns this formula, unless it uses another name. */
  public Formula allowOnly(Set<String> allowed) {
    for (String name : names) {
      if (!allowed.contains(name)) {
        throw new BadInputException("in " + Text.quote(text) + ": " + name + " has no value here");
      }
    }
    return this;
  }

  public Set<String> names() {
    return Collections.unmodifiableSet(names);
  }

  public boolean uses(char axis) {
    return outline.uses(axis);
  }

  public List<Long> constants() {
    return outline.constants();
  }

  /** For each comparison, {@code min} and {@code max} in the text, one side less the other. */
  public List<Formula> differences() {
    var differences = new ArrayList<Formula>();
    for (Matcher found = CHOICE.matcher(text); found.find(); ) {
      boolean call = found.group().startsWith("m");
      int middle = operandEnd(found.end(), 1);
      String first = text.substring(found.end(), middle);
      String second =
          call
              ? text.substring(middle + 1, operandEnd(middle + 1, 1))
              : text.substring(operandEnd(found.start() - 1, -1) + 1, found.start());
      try {
        differences.add(parse("(" + first + ") - (" + second + ")"));
      } catch (BadInputException _) {
        // Its sides are not plain arithmetic. These only steer the fuzzer, which can do without.
      }
    }
    return differences;
  }

  /** Where the arithmetic that starts at {@code from} ends, in the given direction. */
  private int operandEnd(int from, int direction) {
    int depth = 0;
    for (int at = from; ; at += direction) {
      char c = at < 0 || at >= text.length() ? ',' : text.charAt(at);
      depth += c == '(' ? direction : c == ')' ? -direction : 0;
      if (depth < 0 || (depth == 0 && "&|^?:,".indexOf(c) >= 0)) {
        return at;
      }
    }
  }

  public Expression bind(Map<String, Long> values) {
    allowOnly(values.keySet());
    return names.isEmpty()
        ? outline
        : Expression.parse(NAME.matcher(text).replaceAll(name -> spell(name.group(), values)));
  }

  private static String spell(String name, Map<String, Long> values) {
    String value = String.valueOf(values.get(name));
    return name.equals("GROUP") && value.equals(String.valueOf(Format.WHOLE)) ? "K" : value;
  }

  public long evaluate(Variables at) {
    return bind(at.named()).evaluate(at.m(), at.k(), at.n());
  }

  @Override
  public String toString() {
    return text;
  }
}
