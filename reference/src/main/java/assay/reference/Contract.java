package assay.reference;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The precision that a kernel promises. Under any contract it may sum in any order, split K, use
 * tensor cores, and factor scales, zero points and biases out of a group.
 *
 * @param sums the type of the sums; a 16-bit type lets products round too
 * @param depth the longest chain of roundings in a sum, or null for no promise
 */
public record Contract(
    Sums sums,
    WeightPrecision weights,
    Subnormals subnormals,
    @Nullable Expression depth,
    ActivationPrecision activations,
    Products products,
    NonFinite nonFinite) {

  /** The keys of {@link #toFields}. */
  public static final List<String> KEYS =
      List.of(
          "sums",
          "weights",
          "subnormals",
          "depth",
          "activations",
          "activation_group",
          "activation_scales",
          "activation_floor",
          "products",
          "non_finite");

  /** What is assumed of a kernel that declares nothing. */
  public static final Contract DEFAULT =
      new Contract(
          Sums.F32,
          WeightPrecision.ROUNDED,
          Subnormals.KEPT,
          null,
          ActivationPrecision.EXACT,
          Products.EXACT,
          NonFinite.PROPAGATED);

  /** Whether a weight may be computed in the activation type before use. */
  public enum WeightPrecision {
    ROUNDED,
    EXACT;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Whether subnormal inputs and results may be taken as zero. */
  public enum Subnormals {
    KEPT,
    FLUSHED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Whether a product may be rounded to the activation type before it is summed. */
  public enum Products {
    EXACT,
    ROUNDED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** What is promised for an output that has an Inf or a NaN among its operands. */
  public enum NonFinite {
    PROPAGATED,
    ANY;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** fp32 sums, exact weights and kept subnormals, with the given depth. */
  public static Contract strict(String depth) {
    return DEFAULT.withWeights(WeightPrecision.EXACT).withDepth(Expression.parse(depth));
  }

  /** Reads what {@link #toFields} gives. A missing key has its default, and others are ignored. */
  public static Contract fromFields(Map<String, String> fields) {
    String depth = fields.get("depth");
    return new Contract(
        Sums.parse(fields.getOrDefault("sums", DEFAULT.sums.toString())),
        choice(fields, "weights", DEFAULT.weights),
        choice(fields, "subnormals", DEFAULT.subnormals),
        depth == null ? null : Expression.parse(depth),
        activations(fields),
        choice(fields, "products", DEFAULT.products),
        choice(fields, "non_finite", DEFAULT.nonFinite));
  }

  private static ActivationPrecision activations(Map<String, String> fields) {
    ActivationPrecision.Kind kind = choice(fields, "activations", ActivationPrecision.Kind.EXACT);
    if (kind.quantizes() && !fields.containsKey("activation_group")) {
      throw new BadInputException(
          "activations " + kind + " needs activation_group: how many share a scale, or K");
    }
    return new ActivationPrecision(
        kind,
        ActivationPrecision.parseGroup(fields.getOrDefault("activation_group", "K")),
        choice(fields, "activation_scales", ActivationPrecision.Scales.F32),
        ActivationPrecision.parseFloor(fields.getOrDefault("activation_floor", "0")));
  }

  private static <T extends Enum<T>> T choice(Map<String, String> fields, String key, T absent) {
    String name = fields.getOrDefault(key, absent.toString()).strip();
    T[] choices = absent.getDeclaringClass().getEnumConstants();
    return Arrays.stream(choices)
        .filter(choice -> choice.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(
            () ->
                new BadInputException(
                    key + " is '" + name + "', but must be one of " + Arrays.toString(choices)));
  }

  /** The contract under the keys of {@code kernel.json}, as cases store it. */
  public Map<String, String> toFields() {
    var fields = new LinkedHashMap<String, String>();
    fields.put("sums", sums.toString());
    fields.put("weights", weights.toString());
    fields.put("subnormals", subnormals.toString());
    if (depth != null) {
      fields.put("depth", depth.toString());
    }
    if (activations.kind() != ActivationPrecision.Kind.EXACT) {
      fields.put("activations", activations.kind().toString());
    }
    if (activations.kind().quantizes()) {
      fields.put("activation_group", activations.groupName());
      fields.put("activation_scales", activations.scales().toString());
    }
    if (activations.floor() != 0) {
      fields.put("activation_floor", Float.toString(activations.floor()));
    }
    if (products != DEFAULT.products) {
      fields.put("products", products.toString());
    }
    if (nonFinite != DEFAULT.nonFinite) {
      fields.put("non_finite", nonFinite.toString());
    }
    return fields;
  }

  /** With these fields in place of its own. A quantizer's keys go when the quantizer does. */
  public Contract withFields(Map<String, String> changed) {
    Map<String, String> fields = toFields();
    if (!choice(changed, "activations", activations.kind()).quantizes()) {
      fields.keySet().removeIf(key -> key.startsWith("activation_"));
    }
    fields.putAll(changed);
    return fromFields(fields);
  }

  public Contract withSums(FloatType type) {
    return withSums(Sums.of(type));
  }

  public Contract withSums(Sums kind) {
    return new Contract(kind, weights, subnormals, depth, activations, products, nonFinite);
  }

  public Contract withWeights(WeightPrecision precision) {
    return new Contract(sums, precision, subnormals, depth, activations, products, nonFinite);
  }

  public Contract withSubnormals(Subnormals handling) {
    return new Contract(sums, weights, handling, depth, activations, products, nonFinite);
  }

  public Contract withDepth(@Nullable Expression chain) {
    return new Contract(sums, weights, subnormals, chain, activations, products, nonFinite);
  }

  public Contract withActivations(ActivationPrecision precision) {
    return new Contract(sums, weights, subnormals, depth, precision, products, nonFinite);
  }

  public Contract withProducts(Products precision) {
    return new Contract(sums, weights, subnormals, depth, activations, precision, nonFinite);
  }

  public Contract withNonFinite(NonFinite promise) {
    return new Contract(sums, weights, subnormals, depth, activations, products, promise);
  }

  @Override
  public String toString() {
    String order = depth == null ? "any order" : "depth " + depth;
    return "%s sums, %s weights, subnormals %s, %s".formatted(sums, weights, subnormals, order)
        + (activations.equals(DEFAULT.activations) ? "" : ", " + activations)
        + (products == DEFAULT.products ? "" : ", rounded products")
        + (nonFinite == DEFAULT.nonFinite ? "" : ", any result from Inf or NaN");
  }
}
