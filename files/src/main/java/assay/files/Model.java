package assay.files;

import assay.files.internal.cases.CaseReader;
import assay.files.internal.checkpoint.Checkpoint;
import assay.files.internal.gguf.GgufReader;
import assay.files.internal.io.Failures;
import assay.files.internal.io.Folders;
import assay.files.internal.io.Mapped;
import assay.files.internal.io.Text;
import assay.files.internal.onnx.OnnxReader;
import assay.files.internal.products.Contents;
import assay.files.internal.safetensors.Container;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Tensor;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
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
      return new Model(arena, Files.isDirectory(path) ? folder(path, arena) : file(path, arena));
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

  private static Contents file(Path file, Arena arena) {
    MemorySegment bytes = Failures.at(file, () -> Mapped.file(file, arena));
    return switch (Failures.at(file, () -> FileKind.of(file, bytes))) {
      case GGUF -> GgufReader.read(file, bytes, arena);
      case PROTOBUF -> OnnxReader.read(file, bytes, Folders.name(file).equals("model.onnx"), arena);
      case SAFETENSORS -> {
        Container container = Failures.at(file, () -> Container.parse(bytes));
        yield CaseReader.matches(container)
            ? CaseReader.read(file, container)
            : Checkpoint.readFile(file, container);
      }
      case NPY -> throw Failures.bad(file, "is one array, not a model or a case");
      case OTHER -> throw Failures.bad(file, "is not an ONNX, safetensors or GGUF file");
    };
  }

  private static Contents folder(Path folder, Arena arena) {
    List<Path> onnx = Folders.list(folder, ".*\\.onnx");
    if (Checkpoint.matches(folder) && (onnx.isEmpty() || !OnnxReader.hasTestData(folder))) {
      return Checkpoint.readFolder(folder, arena);
    }
    if (onnx.size() == 1 || onnx.contains(folder.resolve("model.onnx"))) {
      Path file = onnx.size() == 1 ? onnx.getFirst() : folder.resolve("model.onnx");
      return OnnxReader.read(file, Failures.at(file, () -> Mapped.file(file, arena)), true, arena);
    }
    List<Path> models = Folders.list(folder, ".*\\.(onnx|gguf|safetensors)");
    if (models.isEmpty()) {
      if (!Folders.list(folder, "pytorch_model.*\\.bin|.*\\.(pt|pth|npz)").isEmpty()) {
        throw new CannotCheckException(
            Text.printable(
                folder + ": PyTorch and .npz weights are not supported; save them as safetensors"));
      }
      throw Failures.bad(folder, "holds no .onnx, .safetensors or .gguf file");
    }
    if (!Folders.shardsOf(models.getFirst()).containsAll(models)) {
      throw Failures.bad(
          folder,
          "holds several models; name one of "
              + Text.list(models.stream().map(Folders::name).toList()));
    }
    return file(models.getFirst(), arena);
  }
}
