package assay.files;

import assay.files.internal.ModelReader;
import assay.files.internal.products.Contents;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Tensor;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The products in a model or a case. Weights are mapped, so a model may be larger than the heap.
 * Its tensors are read-only, and valid on any thread until it is closed.
 */
public final class Model implements AutoCloseable {
  private final Arena arena;
  private final Contents contents;

  private Model(Arena arena, Contents contents) {
    this.arena = arena;
    this.contents = contents;
  }

  /**
   * Opens an ONNX model or test folder, a case or weights in a safetensors file, an mlx-lm or
   * Hugging Face folder, or a GGUF file.
   *
   * @throws BadInputException if a file is missing or broken, or disagrees with itself
   * @throws CannotCheckException if the file as a whole is of a kind or version that Assay lacks
   */
  @SuppressWarnings("MustBeClosedChecker") // The result owns the arena.
  public static Model open(Path path) {
    Arena arena = Arena.ofShared();
    try {
      return new Model(arena, ModelReader.read(path, arena));
    } catch (RuntimeException e) {
      arena.close();
      throw e;
    }
  }

  /** In the file's order; a folder's by name, with numbers by value. There may be none. */
  public List<Entry> entries() {
    return contents.entries();
  }

  /** Whether this is a case file, or an ONNX model with test data. */
  public boolean isCase() {
    return contents.isCase();
  }

  /** A case file's tensors that are neither the product nor its input; {@code y} is one. */
  public Map<String, Tensor> extraTensors() {
    return contents.extraTensors();
  }

  /** A case file's metadata that does not describe the product or its input. */
  public Map<String, String> extraMetadata() {
    return contents.extraMetadata();
  }

  @Override
  public void close() {
    if (arena.scope().isAlive()) {
      arena.close();
    }
  }
}
