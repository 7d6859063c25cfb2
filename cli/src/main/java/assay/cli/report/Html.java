package assay.cli.report;

import assay.reference.support.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A piece of HTML or SVG. Markup comes only from {@link Tag} and {@link Attribute}, and every
 * string is escaped as it is written, so no string can become markup. Nothing in either list can
 * run a script or load anything.
 */
sealed interface Html {
  Html NOTHING = new Group(List.of());

  void writeTo(StringBuilder out);

  static Html text(String text) {
    return new Words(text);
  }

  static Html all(Html... parts) {
    return new Group(List.of(parts));
  }

  static Html all(List<? extends Html> parts) {
    return new Group(List.copyOf(parts));
  }

  static Html all(Stream<? extends Html> parts) {
    return all(parts.toList());
  }

  /** The elements that pages use. */
  enum Tag {
    TITLE,
    MAIN,
    HEADER,
    H1,
    H2,
    H3,
    P,
    DIV,
    SPAN,
    B,
    CODE,
    PRE,
    UL,
    LI,
    DL,
    DT,
    DD,
    TABLE,
    THEAD,
    TBODY,
    TR,
    TH,
    TD,
    DETAILS,
    SUMMARY,
    FIGURE,
    FIGCAPTION,
    SVG,
    G,
    RECT,
    LINE,
    CIRCLE,
    PATH,
    TEXT;

    Element of(Html... children) {
      return new Element(this, Map.of(), List.of(children));
    }

    Element of(String text) {
      return of(text(text));
    }
  }

  /** The attributes that pages use. */
  enum Attribute {
    CLASS,
    ROLE,
    ARIA_LABEL,
    DATA_LABEL,
    X,
    Y,
    X1,
    Y1,
    X2,
    Y2,
    CX,
    CY,
    R,
    D,
    DX,
    DY,
    WIDTH,
    HEIGHT
  }

  /** A tag with its attributes and children. */
  record Element(Tag tag, Map<Attribute, String> attributes, List<Html> children) implements Html {
    Element with(Attribute name, Object value) {
      var more = new LinkedHashMap<>(attributes);
      more.put(name, value.toString());
      return new Element(tag, more, children);
    }

    /** Gives it classes of the style sheet. */
    Element as(String classes) {
      return classes.isBlank() ? this : with(Attribute.CLASS, classes.strip());
    }

    Element plus(Html child) {
      var more = new ArrayList<>(children);
      more.add(child);
      return new Element(tag, attributes, more);
    }

    @Override
    public void writeTo(StringBuilder out) {
      out.append('<').append(spelling(tag));
      attributes.forEach(
          (name, value) -> {
            out.append(' ').append(spelling(name)).append("=\"");
            new Words(value).writeTo(out);
            out.append('"');
          });
      out.append('>');
      children.forEach(child -> child.writeTo(out));
      out.append("</").append(spelling(tag)).append('>');
    }

    private static String spelling(Enum<?> name) {
      return name.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  /** Several pieces in a row. */
  record Group(List<Html> parts) implements Html {
    @Override
    public void writeTo(StringBuilder out) {
      parts.forEach(part -> part.writeTo(out));
    }
  }

  /** Text. Characters that would hide or reorder it are spelled out, as on the terminal. */
  record Words(String text) implements Html {
    @Override
    public void writeTo(StringBuilder out) {
      String visible =
          Stream.of(text.split("\n", -1)).map(Text::printable).collect(Collectors.joining("\n"));
      for (int i = 0; i < visible.length(); i++) {
        char next = visible.charAt(i);
        switch (next) {
          case '&' -> out.append("&amp;");
          case '<' -> out.append("&lt;");
          case '>' -> out.append("&gt;");
          case '"' -> out.append("&quot;");
          default -> out.append(next);
        }
      }
    }
  }
}
