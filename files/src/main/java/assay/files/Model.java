package assay.files;

import assay.reference.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The products in a model or a case. Its tensors are valid until it is closed. */
public final class Model implements AutoCloseable {
  private Model() {}

  public static Model open(Path path) {
    throw new UnsupportedOperationException();
  }

  public List<Entry> entries() {
    throw new UnsupportedOperationException();
  }

  public boolean isCase() {
    throw new UnsupportedOperationException();
  }

  public Map<String, Tensor> extraTensors() {
    throw new UnsupportedOperationException();
  }

  public Map<String, String> extraMetadata() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {}
}
