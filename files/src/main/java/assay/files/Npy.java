package assay.files;

import assay.reference.Tensor;
import java.nio.file.Path;

/** NumPy's file for one array. */
public final class Npy {
  private Npy() {}

  public static Tensor read(Path file) {
    throw new UnsupportedOperationException();
  }

  public static void write(Path file, Tensor tensor) {
    throw new UnsupportedOperationException();
  }
}
