package assay.files;

import assay.reference.Tensor;
import java.nio.file.Path;

/** One tensor in a file of any kind. */
public final class TensorFile {
  private TensorFile() {}

  public static Tensor read(Path file, String name) {
    throw new UnsupportedOperationException();
  }

  /** Writes .npy if the file's name says so, and safetensors otherwise. */
  public static void write(Path file, String name, Tensor tensor) {
    throw new UnsupportedOperationException();
  }
}
