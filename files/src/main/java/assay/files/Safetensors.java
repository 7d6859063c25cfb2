package assay.files;

import assay.files.internal.safetensors.Container;
import assay.files.io.Failures;
import assay.files.io.OutputFile;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Tensor;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** A mapped safetensors file. Its tensors are read-only, and valid until it is closed. */
public final class Safetensors implements AutoCloseable {
  private final Path file;
  private final Arena arena;
  private final Container container;

  private Safetensors(Path file, Arena arena) {
    this.file = file;
    this.arena = arena;
    container = Container.read(file, arena);
  }

  /** Throws {@link BadInputException} if the file is missing or broken. */
  @SuppressWarnings("MustBeClosedChecker") // The result owns the arena.
  public static Safetensors open(Path file) {
    Arena arena = Arena.ofShared();
    try {
      return new Safetensors(file, arena);
    } catch (RuntimeException e) {
      arena.close();
      throw e;
    }
  }

  /** Writes a file whole or not at all. Equal maps give equal bytes. */
  public static void write(Path file, Map<String, Tensor> tensors, Map<String, String> metadata) {
    OutputFile.write(file, out -> Container.write(out, tensors, metadata));
  }

  /**
   * Every tensor, in the header's order.
   *
   * @throws CannotCheckException if one has a type that Assay lacks, such as fp8
   */
  public Map<String, Tensor> tensors() {
    var tensors = new LinkedHashMap<String, Tensor>();
    container.tensors().keySet().forEach(name -> tensors.put(name, tensor(name)));
    return Collections.unmodifiableMap(tensors);
  }

  /** Throws {@link BadInputException}, with the nearest name, if there is no such tensor. */
  public Tensor tensor(String name) {
    return Failures.at(file, () -> container.require(name));
  }

  public Map<String, String> metadata() {
    return container.metadata();
  }

  @Override
  public void close() {
    if (arena.scope().isAlive()) {
      arena.close();
    }
  }
}
