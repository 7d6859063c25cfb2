package assay.cli.options;

import assay.reference.Contract;
import assay.reference.Expression;
import assay.reference.FloatType;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that declare a contract. */
public final class ContractChoice {
  @Option(
      names = "--sums",
      paramLabel = "T",
      description = "The type of the sums: f32 (default), f16 or bf16.")
  public @Nullable FloatType sums;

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

  /** {@code base}, with whatever the options say instead. */
  public Contract over(Contract base) {
    return new Contract(
        Objects.requireNonNullElse(sums, base.sums()),
        Objects.requireNonNullElse(weights, base.weights()),
        Objects.requireNonNullElse(subnormals, base.subnormals()),
        depth == null ? base.depth() : depth);
  }
}
