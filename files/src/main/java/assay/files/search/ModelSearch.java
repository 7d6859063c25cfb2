package assay.files.search;

import assay.files.internal.FileKind;
import assay.files.internal.ModelReader;
import assay.files.internal.checkpoint.Checkpoint;
import assay.files.internal.safetensors.Container;
import assay.files.io.Failures;
import assay.files.io.Folders;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds every model in and below a folder, each as a path that {@link ModelReader} opens. */
public final class ModelSearch {
  private static final int MAX_FOLDERS = 10_000;

  private final Path root;
  private final List<Path> found = new ArrayList<>();
  private final Set<Path> visited = new HashSet<>();

  private ModelSearch(Path root) {
    this.root = root;
  }

  /** Just {@code path} if it is a file, or has no model, for the reader to say what is wrong. */
  public static List<Path> in(Path path) {
    var search = new ModelSearch(path);
    if (Files.isDirectory(path)) {
      search.visit(path);
    }
    return search.found.isEmpty() ? List.of(path) : search.found;
  }

  private void visit(Path folder) {
    try {
      if (!visited.add(folder.toRealPath())) {
        return;
      }
    } catch (IOException e) {
      throw Failures.of(e).at(folder);
    }
    if (visited.size() > MAX_FOLDERS) {
      throw Failures.bad(root, "passes the limit of " + MAX_FOLDERS + " folders; name the models");
    }
    addModelsOf(folder);
    Folders.list(folder, ".*").stream().filter(Files::isDirectory).forEach(this::visit);
  }

  private void addModelsOf(Path folder) {
    List<Path> files =
        ModelReader.modelFiles(folder).stream().filter(file -> !Files.isDirectory(file)).toList();
    var taken = new HashSet<Path>();
    if (ModelReader.isCheckpoint(folder)) {
      taken.addAll(Checkpoint.files(folder));
    } else {
      ModelReader.mainOnnx(folder)
          .or(() -> files.size() == 1 ? Optional.of(files.getFirst()) : Optional.empty())
          .ifPresent(taken::add);
    }
    if (!taken.isEmpty()
        || (files.isEmpty() && !Folders.list(folder, "pytorch_model.*\\.bin").isEmpty())) {
      found.add(folder);
    }
    for (Path file : files) {
      if (taken.contains(file)) {
        continue;
      }
      List<Path> shards = Folders.shardsOf(file);
      shards.forEach(Folders::requireShard);
      taken.addAll(shards);
      // One shard of a GGUF model leads to the others.
      if (!FileKind.hasExtension(file, "safetensors")) {
        found.add(file);
      } else if (!isInputOrOutput(file)) {
        found.addAll(shards);
      }
    }
  }

  private static boolean isInputOrOutput(Path file) {
    try (Arena arena = Arena.ofConfined()) {
      return Set.of("x", "y").containsAll(Container.read(file, arena).tensors().keySet());
    }
  }
}
