package assay.files;

import assay.files.io.Failures;
import assay.files.io.Json;
import assay.files.io.JsonSettings;
import assay.files.io.JsonText;
import assay.reference.BadInputException;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.QuantizedX;
import assay.reference.Types;
import assay.reference.format.Format;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Role;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The keys of {@code computes} that give the types of a product's buffers. */
public final class TypeKeys {
  static final List<String> ALL =
      List.of("dtype", "x_dtype", "scale_dtype", "y_dtype", "x_format", "x_group");

  private static final String STORED = "fuzz_types";

  private TypeKeys() {}

  /** The extra metadata of a case whose buffers differ in type. */
  public static Map<String, String> toMetadata(Types types) {
    return types.options().size() > 1 ? Map.of(STORED, JsonText.line(types.options())) : Map.of();
  }

  /** A case's product, with the types that {@link #toMetadata} stored. */
  public static Product applyStored(Product product, Map<String, String> metadata) {
    return Json.of(metadata, "metadata")
        .find(STORED)
        .map(stored -> stored.as(text -> product.withTypes(read(Json.parse(text)))))
        .orElse(product);
  }

  /** Reads an object that gives each key one value, as {@link Types#options} does. */
  public static Types read(Json holder) {
    return read(holder, key -> holder.find(key));
  }

  static Types read(Json holder, Function<String, Optional<Json>> keys) {
    Function<String, Optional<FloatType>> type =
        key -> keys.apply(key).map(word -> word.as(FloatType::parse));
    FloatType dtype = type.apply("dtype").orElseThrow(() -> holder.failure("'dtype' is missing"));
    Optional<Integer> group =
        new JsonSettings(keys)
            .span("x_group", "K")
            .map(size -> size == Format.WHOLE ? QuantizedX.WHOLE_ROW : size);
    Optional<QuantizedX.Codes> codes =
        keys.apply("x_format").map(word -> word.oneOf(QuantizedX.Codes.values()));
    if (codes.isPresent() != group.isPresent()) {
      throw holder.failure(
          codes.isPresent()
              ? "x_format needs x_group: how many activations share a scale, or K"
              : "x_group needs x_format");
    }
    if (codes.isPresent() && type.apply("x_dtype").isPresent()) {
      throw holder.failure("x_format takes the place of x_dtype; give only one");
    }
    return new Types(
        dtype,
        codes.isPresent() ? FloatType.F32 : type.apply("x_dtype").orElse(dtype),
        type.apply("scale_dtype").orElse(dtype),
        type.apply("y_dtype").orElse(dtype),
        codes
            .map(kind -> Failures.at(holder, () -> new QuantizedX(kind, group.orElseThrow())))
            .orElse(null));
  }

  /** Refuses a {@code scale_dtype} that a format would ignore. */
  static void checkScales(Format format, Types types) {
    var wanted = new Encoding.Floats(types.scales());
    boolean hasSuch =
        format.parts(types.scales(), format.nStep(), format.kStep()).stream()
            .flatMap(part -> part.fields().stream())
            .anyMatch(field -> field.role() == Role.SCALE && field.encoding().equals(wanted));
    if (!hasSuch && types.scales() != types.dtype()) {
      throw new BadInputException(
          format.id() + " has no " + types.scales() + " scales; leave out scale_dtype");
    }
  }
}
