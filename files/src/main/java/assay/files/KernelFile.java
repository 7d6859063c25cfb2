package assay.files;

import assay.reference.Contract;
import assay.reference.Expression;
import assay.reference.FloatType;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Launch;
import assay.reference.format.Format;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A kernel.json. */
public final class KernelFile {
  private KernelFile() {}

  /** The product that a kernel claims to compute. */
  public record Computes(Format format, FloatType type, boolean bias, Contract contract) {}

  public static KernelFile read(Path file) {
    throw new UnsupportedOperationException();
  }

  public Path path() {
    throw new UnsupportedOperationException();
  }

  /** The PTX or CUDA file. */
  public Path code() {
    throw new UnsupportedOperationException();
  }

  public String ptx() {
    throw new UnsupportedOperationException();
  }

  public String entry() {
    throw new UnsupportedOperationException();
  }

  public List<Expression> grid() {
    throw new UnsupportedOperationException();
  }

  public List<Expression> block() {
    throw new UnsupportedOperationException();
  }

  public Expression shared() {
    throw new UnsupportedOperationException();
  }

  public List<String> buffers() {
    throw new UnsupportedOperationException();
  }

  public Optional<Computes> computes() {
    throw new UnsupportedOperationException();
  }

  public Optional<Expression> requires() {
    throw new UnsupportedOperationException();
  }

  public boolean accepts(long m, long k, long n) {
    throw new UnsupportedOperationException();
  }

  public Launch launch(long m, long k, long n, Map<String, DeviceBuffer> buffers) {
    throw new UnsupportedOperationException();
  }
}
