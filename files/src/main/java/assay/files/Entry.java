package assay.files;

import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Tensor;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One thing in a {@link Model}. Every product is listed, whether or not it can be checked. */
public sealed interface Entry {
  /** The name in the file, with control characters escaped. */
  String name();

  /**
   * A product with constant weights.
   *
   * @param examples the inputs that are stored with it, if any
   */
  record Matmul(String name, Product product, List<Example> examples) implements Entry {
    public Matmul {
      examples = List.copyOf(examples);
    }
  }

  /**
   * A case that quantizes or dequantizes, and has no product.
   *
   * @param compute gives Assay's results under the names in {@code stored}, the main one first
   * @param stored the results in the file; there may be none
   */
  record Conversion(
      String name, String op, Supplier<Map<String, Tensor>> compute, Map<String, Tensor> stored)
      implements Entry {}

  /**
   * A product with no constant weight.
   *
   * @param signature what the model declares about the weight, if that is enough
   */
  record Skipped(String name, String reason, @Nullable Signature signature) implements Entry {}

  /** A product with a constant weight that Assay cannot check. */
  record Unsupported(String name, String reason) implements Entry {}
}
