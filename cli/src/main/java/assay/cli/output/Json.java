package assay.cli.output;

import assay.reference.ActivationPrecision;
import assay.reference.Contract;
import assay.reference.Signature;
import assay.reference.format.Format;
import java.io.StringWriter;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.core.util.DefaultPrettyPrinter;

/** A JSON object for output. A number that is not finite is written as null. */
public final class Json {
  private final Map<String, @Nullable Object> fields = new LinkedHashMap<>();

  public static Json of(Contract contract) {
    var json = new Json();
    contract.toFields().forEach(json::put);
    ActivationPrecision x = contract.activations();
    return x.group() == ActivationPrecision.WHOLE_ROW
        ? json
        : json.put("activation_group", x.group());
  }

  /** To three decimals, which is more than any timing means. */
  public static double rounded(double value) {
    return Math.rint(value * 1000) / 1000;
  }

  /** Takes null, a number, a boolean, a Json or a list of those; anything else becomes text. */
  public Json put(String name, @Nullable Object value) {
    fields.put(name, value);
    return this;
  }

  /** The fields that describe a product. */
  public Json putSignature(Signature signature) {
    putFormat(signature.format());
    put("dtype", signature.type()).put("K", signature.k()).put("N", signature.n());
    return put("matrices", signature.matrices());
  }

  public Json putFormat(Format format) {
    put("format", format.id());
    format.options().forEach(this::put);
    return this;
  }

  @Override
  public String toString() {
    var text = new StringWriter();
    var context =
        new ObjectWriteContext.Base() {
          @Override
          public DefaultPrettyPrinter getPrettyPrinter() {
            return new DefaultPrettyPrinter();
          }
        };
    JsonFactory factory = JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
    try (JsonGenerator generator = factory.createGenerator(context, text)) {
      write(this, generator);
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
      case Json object -> {
        out.writeStartObject();
        object.fields.forEach((name, field) -> write(field, out.writeName(name)));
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
