package assay.reference.format;

import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import assay.reference.format.part.Role;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Plain floats. */
public record DenseFormat(FloatType type, Layout layout) implements Format {
  static Family family() {
    return new Family(
        all(),
        List.of("weight_dtype"),
        (id, settings, type) ->
            new DenseFormat(
                settings.type("weight_dtype").orElse(type),
                id.equals("dense") ? Layout.NK : Layout.KN),
        (id, settings, parts, _) ->
            new DenseWeights(
                parts.require("weight"), id.equals("dense") ? Layout.of(settings) : Layout.KN));
  }

  private static List<DenseFormat> all() {
    return Arrays.stream(Layout.values())
        .flatMap(order -> Arrays.stream(FloatType.values()).map(t -> new DenseFormat(t, order)))
        .toList();
  }

  @Override
  public String id() {
    return layout == Layout.NK ? "dense" : "dense-kn";
  }

  @Override
  public int bits() {
    return type.dtype().bits();
  }

  @Override
  public int group() {
    return 1;
  }

  @Override
  public boolean isQuantized() {
    return false;
  }

  @Override
  public Map<String, Object> options() {
    return Map.of("weight_dtype", type);
  }

  @Override
  public Optional<FloatType> weightType() {
    return Optional.of(type);
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    return List.of(
        layout.part("weight", type.dtype(), Role.CODE, new Encoding.Floats(type), n, k, 1));
  }

  @Override
  public DenseWeights weights(Shape batch, int n, int k, Parts parts) {
    return new DenseWeights(parts.require("weight"), layout);
  }

  @Override
  public String toString() {
    return id() + " " + type;
  }
}
