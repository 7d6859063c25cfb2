package assay.files.io;

import assay.reference.BadInputException;
import assay.reference.support.Text;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/**
 * Parses JSON as people write it into maps, lists and strings. A number or a boolean is kept as its
 * text, since people quote those too.
 */
final class JsonTree {
  static final Object NULL = new Object();

  private static final int MAX_BYTES = 48 << 20;
  private static final int MAX_TOKENS = 1_500_000;
  private static final int MAX_DEPTH = 64;
  private static final int MAX_STRING = 16 << 20;

  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(
              JsonReadFeature.ALLOW_JAVA_COMMENTS,
              JsonReadFeature.ALLOW_YAML_COMMENTS,
              JsonReadFeature.ALLOW_TRAILING_COMMA,
              JsonReadFeature.ALLOW_SINGLE_QUOTES,
              JsonReadFeature.ALLOW_UNQUOTED_PROPERTY_NAMES,
              JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(MAX_STRING).build())
          .build();

  private final JsonParser parser;
  private int tokens;

  private JsonTree(JsonParser parser) {
    this.parser = parser;
  }

  static Object parse(MemorySegment bytes) {
    if (bytes.byteSize() > MAX_BYTES) {
      throw new BadInputException(
          "the JSON is " + bytes.byteSize() + " bytes long; the limit is " + MAX_BYTES);
    }
    try (JsonParser parser =
        FACTORY.createParser(ObjectReadContext.empty(), Mapped.stream(bytes))) {
      var tree = new JsonTree(parser);
      Object root = tree.value(tree.next(), 0);
      if (parser.nextToken() != null) {
        throw tree.failure("more follows the end of the JSON");
      }
      return root;
    } catch (JacksonException e) {
      // Jackson's own advice, in parentheses, is for programmers.
      String cause =
          String.valueOf(e.getOriginalMessage())
              .replaceAll("(?s) ?(\\(for |\\(start marker|: enable `).*|, from `[^`]*`", "");
      throw new BadInputException(place(e.getLocation()) + "not valid JSON: " + cause, e);
    }
  }

  private JsonToken next() {
    JsonToken token = parser.nextToken();
    if (token == null) {
      throw new BadInputException("is empty, but should hold JSON");
    }
    if (++tokens > MAX_TOKENS) {
      throw failure("the JSON passes the limit of " + MAX_TOKENS + " tokens");
    }
    return token;
  }

  private Object value(JsonToken token, int depth) {
    if (depth > MAX_DEPTH) {
      throw failure("the JSON is nested past the limit of " + MAX_DEPTH);
    }
    return switch (token) {
      case START_OBJECT -> members(depth);
      case START_ARRAY -> elements(depth);
      case VALUE_NULL -> NULL;
      default -> parser.getString();
    };
  }

  private Map<String, Object> members(int depth) {
    var members = new LinkedHashMap<String, Object>(2);
    while (next() != JsonToken.END_OBJECT) {
      String key = parser.currentName();
      Object value = value(next(), depth + 1);
      Object earlier = members.put(key, value);
      if (earlier != null && !earlier.equals(value)) {
        throw failure(Text.quote(key) + " is given twice, with different values");
      }
    }
    return members;
  }

  private List<Object> elements(int depth) {
    var elements = new ArrayList<Object>();
    for (JsonToken token = next(); token != JsonToken.END_ARRAY; token = next()) {
      elements.add(value(token, depth + 1));
    }
    return List.copyOf(elements);
  }

  private BadInputException failure(String cause) {
    return new BadInputException(place(parser.currentTokenLocation()) + cause);
  }

  private static String place(@Nullable TokenStreamLocation location) {
    return location == null || location.getLineNr() < 1
        ? ""
        : "line " + location.getLineNr() + ", column " + location.getColumnNr() + ": ";
  }
}
