package assay.cli.options;

import assay.reference.ActivationPrecision;
import assay.reference.Contract;
import assay.reference.Expression;
import assay.reference.Sums;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that declare a contract. */
public final class ContractChoice {
  @Option(
      names = "--sums",
      paramLabel = "T",
      description = "The type of the sums: f32 (default), f22, f16 or bf16.")
  public @Nullable Sums sums;

  @Option(
      names = "--weights",
      paramLabel = "W",
      description =
          "rounded (default), if a weight may be computed in the activation type, or exact.")
  public Contract.@Nullable WeightPrecision weights;

  @Option(names = "--subnormals", paramLabel = "S", description = "kept (default) or flushed.")
  public Contract.@Nullable Subnormals subnormals;

  @Option(
      names = "--depth",
      paramLabel = "EXPR",
      description = "The longest chain of roundings, such as 'K / 128 + 7' (default: any order).")
  public @Nullable Expression depth;

  @Option(
      names = "--activations",
      paramLabel = "A",
      description = "What x may be turned into: exact (default), f16, bf16, tf32, int8 or e4m3.")
  public ActivationPrecision.@Nullable Kind activations;

  @Option(
      names = "--activation-group",
      paramLabel = "G",
      description = "For int8 and e4m3: how many activations share a scale, or K.")
  public @Nullable String activationGroup;

  @Option(
      names = "--activation-scales",
      paramLabel = "TYPE",
      description = "The type of that scale and of the group's sum: f32 (default), f16 or e8m0.")
  public ActivationPrecision.@Nullable Scales activationScales;

  @Option(
      names = "--activation-floor",
      paramLabel = "EPS",
      description = "The least that a group's largest magnitude counts as (default: 0).")
  public @Nullable Float activationFloor;

  @Option(
      names = "--products",
      paramLabel = "P",
      description = "exact (default), or rounded to the activation type.")
  public Contract.@Nullable Products products;

  @Option(
      names = "--non-finite",
      paramLabel = "N",
      description = "propagated (default), or any result from an Inf or a NaN.")
  public Contract.@Nullable NonFinite nonFinite;

  /** The options that are given, under the keys of {@code kernel.json}. */
  public Map<String, String> fields() {
    var fields = new LinkedHashMap<String, String>();
    put(fields, "sums", sums);
    put(fields, "weights", weights);
    put(fields, "subnormals", subnormals);
    put(fields, "depth", depth);
    put(fields, "activations", activations);
    put(fields, "activation_group", activationGroup);
    put(fields, "activation_scales", activationScales);
    put(fields, "activation_floor", activationFloor);
    put(fields, "products", products);
    put(fields, "non_finite", nonFinite);
    return fields;
  }

  private static void put(Map<String, String> fields, String key, @Nullable Object value) {
    if (value != null) {
      fields.put(key, value.toString());
    }
  }

  /** {@code base}, with whatever the options say instead. */
  public Contract over(Contract base) {
    return base.withFields(fields());
  }
}
