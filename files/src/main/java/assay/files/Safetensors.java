package assay.files;

import assay.reference.Tensor;
import java.nio.file.Path;
import java.util.Map;

/** A mapped safetensors file. */
public final class Safetensors implements AutoCloseable {
  private Safetensors() {}

  public static Safetensors open(Path file) {
    throw new UnsupportedOperationException();
  }

  public static void write(Path file, Map<String, Tensor> tensors, Map<String, String> metadata) {
    throw new UnsupportedOperationException();
  }

  public Map<String, Tensor> tensors() {
    throw new UnsupportedOperationException();
  }

  public Tensor tensor(String name) {
    throw new UnsupportedOperationException();
  }

  public Map<String, String> metadata() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {}
}
