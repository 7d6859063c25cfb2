package assay.cli.options;

import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.format.SpecialCodes;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how to read a model's products. */
public final class ProductChoice {
  @Option(
      names = "--dtype",
      paramLabel = "T",
      description = "The activation type, f16, bf16 or f32, in place of the model's own.")
  @Nullable FloatType type;

  @Option(
      names = "--special-codes",
      paramLabel = "R",
      description =
          "Read E4M3 0x7F and E8M0 255 as mlx does (480 and Inf; default) or as ocp (NaN).")
  @Nullable SpecialCodes specialCodes;

  public Product apply(Product product) {
    Product chosen = type == null ? product : product.withType(type);
    return specialCodes != null
        ? chosen.withWeights(product.weights().withSpecialCodes(specialCodes))
        : chosen;
  }

  public Input apply(Input input) {
    return type == null ? input : input.withX(input.x().convert(type));
  }
}
