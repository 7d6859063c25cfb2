package assay.files;

import assay.reference.Contract;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.Tensor;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
   * @param tensor the name under which the weights are stored
   * @param quantizesX how the model lets its runtime coarsen x first, which the product does not
   */
  record Matmul(
      String name,
      Product product,
      List<Example> examples,
      String tensor,
      Optional<CoarseX> quantizesX)
      implements Entry {
    public Matmul {
      examples = List.copyOf(examples);
    }

    public Matmul(String name, Product product, List<Example> examples) {
      this(name, product, examples, name, Optional.empty());
    }

    public Matmul with(String otherName, Product otherProduct, List<Example> otherExamples) {
      return new Matmul(otherName, otherProduct, otherExamples, tensor, quantizesX);
    }
  }

  /**
   * A model's leave for its runtime to narrow or quantize x.
   *
   * @param how the setting and what it allows, in words
   * @param contract what the runtime then keeps, if a contract describes that
   */
  record CoarseX(String how, Optional<Contract> contract) {}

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
