package assay.files.internal.checkpoint;

import assay.files.internal.products.Contents;
import assay.files.internal.products.MlxFormats;
import assay.files.internal.safetensors.Container;
import assay.files.internal.safetensors.StoredTensor;
import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.files.io.Json;
import assay.reference.format.Layout;
import assay.reference.support.Text;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Gathers a model's tensors from its safetensors shards. */
public final class Checkpoint {
  private Checkpoint() {}

  public static boolean matches(Path folder) {
    if (Files.exists(folder.resolve(Shards.INDEX))) {
      return true;
    }
    List<Path> files = Shards.candidates(folder);
    if (files.isEmpty()) {
      return false;
    }
    List<Path> set = Folders.shardsOf(files.getFirst());
    return Files.exists(folder.resolve("config.json"))
        || (set.size() > 1 && set.containsAll(files));
  }

  /** The files that {@link #readFolder} takes its tensors from. */
  public static Set<Path> files(Path folder) {
    return new Shards(folder).files();
  }

  public static Contents readFolder(Path folder, Arena arena) {
    Config config = Config.read(folder);
    var shards = new Shards(folder);
    boolean savedByMlx = false;
    var tensors = new HashMap<String, StoredTensor>();
    var homes = new HashMap<String, Path>();
    for (Path shard : shards.files()) {
      Container container = Container.read(shard, arena);
      savedByMlx |= isSavedByMlx(container);
      for (StoredTensor tensor : container.tensors().values()) {
        Path other = homes.put(tensor.name(), shard);
        if (other != null) {
          throw Failures.bad(
              shard, "tensor " + Text.quote(tensor.name()) + " is also in " + Folders.name(other));
        }
        tensors.put(tensor.name(), tensor);
      }
    }
    shards.checkWhole(tensors.keySet(), config);
    var modules = new Modules(tensors, config, false, savedByMlx);
    return Failures.at(folder, () -> contents(modules, true));
  }

  /** One file of weights, with the settings in its own metadata or in a config.json beside it. */
  public static Contents readFile(Path file, Container container) {
    Json metadata = Json.of(container.metadata(), "metadata");
    Config config =
        container.metadata().containsKey("group_size")
            ? Failures.at(file, () -> Config.of(Optional.of(MlxFormats.read(metadata, Layout.NK))))
            : Config.read(Folders.parent(file));
    boolean partial = Folders.shardsOf(file).size() > 1;
    var modules = new Modules(container.tensors(), config, partial, isSavedByMlx(container));
    boolean alone = !partial && Folders.list(Folders.parent(file), ".*\\.safetensors").size() == 1;
    return Failures.at(file, () -> contents(modules, alone));
  }

  /** {@code whole} says that the tensors are all that config.json speaks of. */
  private static Contents contents(Modules modules, boolean whole) {
    if (whole) {
      modules.checkOverrides();
    }
    return new Contents(modules.entries(), false);
  }

  private static boolean isSavedByMlx(Container container) {
    return "mlx".equals(container.metadata().get("format"));
  }
}
