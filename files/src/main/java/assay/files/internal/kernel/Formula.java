package assay.files.internal.kernel;

import assay.files.internal.io.Json;
import assay.files.internal.io.Text;
import assay.reference.BadInputException;
import assay.reference.Expression;
import assay.reference.format.Format;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** An expression that may use, beside M, K and N, names whose values come later. */
public final class Formula {
  public static final Set<String> OF_FORMAT = Set.of("BITS", "GROUP");

  private static final Pattern NAME =
      Pattern.compile("\\b(BITS|GROUP|B|E|[A-Za-z_]\\w*\\.pitch)\\b");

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
  static Formula read(Json json) {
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

  public Expression bind(Map<String, Long> values) {
    allowOnly(values.keySet());
    return names.isEmpty()
        ? outline
        : Expression.parse(
            NAME.matcher(text).replaceAll(name -> String.valueOf(values.get(name.group()))));
  }

  public long evaluate(Variables at) {
    return bind(at.named()).evaluate(at.m(), at.k(), at.n());
  }

  @Override
  public String toString() {
    return text;
  }
}
