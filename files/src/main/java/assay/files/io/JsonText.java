package assay.files.io;

import java.io.StringWriter;
import java.util.Collection;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.PrettyPrinter;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.MinimalPrettyPrinter;
import tools.jackson.core.util.Separators;

/**
 * Writes JSON from maps, collections, numbers, booleans and null; anything else becomes text. A
 * number that is not finite is written as null.
 */
public final class JsonText {
  private static final JsonFactory PLAIN = new JsonFactory();
  private static final JsonFactory ASCII =
      JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

  /** An object that is written as its fields. */
  public interface Fields {
    Map<String, ? extends @Nullable Object> fields();
  }

  private JsonText() {}

  /** With no spaces or line ends. */
  public static String compact(Object value) {
    return write(PLAIN, MinimalPrettyPrinter::new, value);
  }

  /** As <code>{"a": 1, "b": 2}</code>, which a script may take apart without a JSON library. */
  public static String line(Object value) {
    Separators spaced =
        Separators.createDefaultInstance()
            .withObjectNameValueSpacing(Separators.Spacing.AFTER)
            .withObjectEntrySpacing(Separators.Spacing.AFTER);
    return write(
        PLAIN,
        () -> new DefaultPrettyPrinter(spaced).withObjectIndenter(null).withArrayIndenter(null),
        value);
  }

  /** For people too, whatever their terminal's encoding. */
  public static String indented(Object value) {
    return write(ASCII, DefaultPrettyPrinter::new, value);
  }

  private static String write(JsonFactory factory, Supplier<PrettyPrinter> layout, Object value) {
    var context =
        new ObjectWriteContext.Base() {
          @Override
          public PrettyPrinter getPrettyPrinter() {
            return layout.get();
          }
        };
    var text = new StringWriter();
    try (JsonGenerator generator = factory.createGenerator(context, text)) {
      write(value, generator);
    }
    return text.toString();
  }

  private static void write(@Nullable Object value, JsonGenerator out) {
    switch (value) {
      case null -> out.writeNull();
      case Boolean flag -> out.writeBoolean(flag);
      case Double number when !Double.isFinite(number) -> out.writeNull();
      case Float number when !Float.isFinite(number) -> out.writeNull();
      case Number number -> out.writeNumber(number.toString());
      case Fields object -> write(object.fields(), out);
      case Map<?, ?> members -> {
        out.writeStartObject();
        members.forEach((name, member) -> write(member, out.writeName(name.toString())));
        out.writeEndObject();
      }
      case Collection<?> items -> {
        out.writeStartArray();
        items.forEach(item -> write(item, out));
        out.writeEndArray();
      }
      default -> out.writeString(value.toString());
    }
  }
}
