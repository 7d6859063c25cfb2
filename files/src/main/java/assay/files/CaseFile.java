package assay.files;

import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Tensor;
import java.nio.file.Path;
import java.util.Map;

/** A product and its input in one safetensors file. */
public final class CaseFile {
  private CaseFile() {}

  /** Extra tensors named y and y_f32 come back as the example's outputs. */
  public static void write(
      Path file,
      Product product,
      Input input,
      Map<String, Tensor> extraTensors,
      Map<String, String> extraMetadata) {
    throw new UnsupportedOperationException();
  }

  /** A product's constant tensors, under the names of kernel.json's buffers. */
  public static Map<String, Tensor> buffers(Product product) {
    throw new UnsupportedOperationException();
  }
}
