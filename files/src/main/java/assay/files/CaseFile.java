package assay.files;

import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Tensor;
import java.nio.file.Path;
import java.util.Map;

/** A product and its input in one safetensors file, which {@link Model#open} gives back whole. */
public final class CaseFile {
  private CaseFile() {}

  /** A product's parts and its bias, under the names of kernel.json's buffers. */
  public static Map<String, Tensor> buffers(Product product) {
    return new CaseWriter(product).tensors();
  }

  /**
   * Writes a case whole or not at all.
   *
   * @param extraTensors {@code y} and {@code y_f32} come back as the example's outputs too
   * @throws IllegalArgumentException if an extra takes a name that the format reserves
   */
  public static void write(
      Path file,
      Product product,
      Input input,
      Map<String, Tensor> extraTensors,
      Map<String, String> extraMetadata) {
    var writer = new CaseWriter(product);
    writer.addInput(input);
    writer.addExtras(input, extraTensors, extraMetadata);
    Safetensors.write(file, writer.tensors(), writer.metadata());
  }
}
