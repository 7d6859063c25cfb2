package assay.files.internal;

import assay.files.internal.cases.CaseReader;
import assay.files.internal.checkpoint.Checkpoint;
import assay.files.internal.gguf.GgufReader;
import assay.files.internal.onnx.OnnxReader;
import assay.files.internal.products.Contents;
import assay.files.internal.safetensors.Container;
import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.files.io.Mapped;
import assay.reference.CannotCheckException;
import assay.reference.support.Text;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Finds the model in a file or a folder, and reads it as the kind that it is. */
public final class ModelReader {
  private ModelReader() {}

  /** The tensors are valid until {@code arena} ends. */
  public static Contents read(Path path, Arena arena) {
    return Files.isDirectory(path) ? folder(path, arena) : file(path, arena);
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
    if (isCheckpoint(folder)) {
      return Checkpoint.readFolder(folder, arena);
    }
    Path onnx = mainOnnx(folder).orElse(null);
    if (onnx != null) {
      return OnnxReader.read(onnx, Failures.at(onnx, () -> Mapped.file(onnx, arena)), true, arena);
    }
    List<Path> models = modelFiles(folder);
    if (models.isEmpty()) {
      Optional<Path> snapshot = snapshot(folder);
      if (snapshot.isPresent()) {
        return read(snapshot.get(), arena);
      }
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

  public static boolean isCheckpoint(Path folder) {
    return Checkpoint.matches(folder)
        && (Folders.list(folder, ".*\\.onnx").isEmpty() || !OnnxReader.hasTestData(folder));
  }

  /** The ONNX model that the folder's test data belongs to. */
  public static Optional<Path> mainOnnx(Path folder) {
    List<Path> onnx = Folders.list(folder, ".*\\.onnx");
    return onnx.stream()
        .filter(file -> onnx.size() == 1 || Folders.name(file).equals("model.onnx"))
        .findFirst();
  }

  public static List<Path> modelFiles(Path folder) {
    return Folders.list(folder, ".*\\.(onnx|gguf|safetensors)");
  }

  /** The one revision in a model's folder of a Hugging Face cache. */
  private static Optional<Path> snapshot(Path folder) {
    Path snapshots = folder.resolve("snapshots");
    List<Path> found = Files.isDirectory(snapshots) ? Folders.list(snapshots, ".*") : List.of();
    if (found.size() > 1) {
      throw Failures.bad(
          folder,
          "holds several snapshots; name one of "
              + Text.list(found.stream().map(each -> "snapshots/" + Folders.name(each)).toList()));
    }
    return found.stream().findFirst();
  }
}
