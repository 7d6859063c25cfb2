package assay.files.internal.checkpoint;

import assay.files.internal.io.Failures;
import assay.files.internal.io.Folders;
import assay.files.internal.io.Json;
import assay.files.internal.io.Text;
import assay.files.internal.products.Contents;
import assay.files.internal.products.MlxFormats;
import assay.files.internal.safetensors.Container;
import assay.files.internal.safetensors.StoredTensor;
import assay.reference.format.Layout;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Gathers a model's tensors from its safetensors shards. */
public final class Checkpoint {
  private static final String INDEX = "model.safetensors.index.json";

  private Checkpoint() {}

  public static boolean matches(Path folder) {
    if (Files.exists(folder.resolve(INDEX))) {
      return true;
    }
    List<Path> files = weightFiles(folder);
    return files.size() > 1
        ? Files.exists(folder.resolve("config.json"))
            || Folders.shardsOf(files.getFirst()).containsAll(files)
        : files.size() == 1 && Files.exists(folder.resolve("config.json"));
  }

  public static Contents readFolder(Path folder, Arena arena) {
    Config config = Config.read(folder);
    Map<String, Path> index = index(folder);
    var shards = new LinkedHashSet<>(index.values());
    if (index.isEmpty()) {
      weightFiles(folder).forEach(file -> shards.addAll(Folders.shardsOf(file)));
    }
    shards.forEach(Folders::requireShard);
    var tensors = new HashMap<String, StoredTensor>();
    var homes = new HashMap<String, Path>();
    for (Path shard : shards) {
      for (StoredTensor tensor : Container.read(shard, arena).tensors().values()) {
        Path other = homes.put(tensor.name(), shard);
        if (other != null) {
          throw Failures.bad(
              shard, "tensor " + Text.quote(tensor.name()) + " is also in " + Folders.name(other));
        }
        tensors.put(tensor.name(), tensor);
      }
    }
    index.forEach(
        (name, shard) -> {
          if (!tensors.containsKey(name)) {
            throw Failures.bad(
                shard, "has no tensor " + Text.quote(name) + ", which " + INDEX + " puts there");
          }
        });
    return Failures.at(
        folder, () -> new Contents(new Modules(tensors, config, false).entries(), false));
  }

  /** One file of weights, with the settings in its own metadata or in a config.json beside it. */
  public static Contents readFile(Path file, Container container) {
    Json metadata = Json.of(container.metadata(), "metadata");
    Config config =
        container.metadata().containsKey("group_size")
            ? Failures.at(file, () -> Config.of(MlxFormats.read(metadata, Layout.NK)))
            : Config.read(Folders.parent(file));
    boolean partial = Folders.shardsOf(file).size() > 1;
    return Failures.at(
        file,
        () -> new Contents(new Modules(container.tensors(), config, partial).entries(), false));
  }

  /** What mlx-lm loads, or else whatever there is. */
  private static List<Path> weightFiles(Path folder) {
    List<Path> usual = Folders.list(folder, "model.*\\.safetensors");
    return usual.isEmpty() ? Folders.list(folder, ".*\\.safetensors") : usual;
  }

  private static Map<String, Path> index(Path folder) {
    Path file = folder.resolve(INDEX);
    var index = new LinkedHashMap<String, Path>();
    if (Files.exists(file)) {
      var shards = new HashMap<String, Path>();
      Function<String, Path> resolve =
          location -> shards.computeIfAbsent(location, _ -> Folders.inside(folder, location));
      Failures.check(
          file,
          () ->
              Json.read(file)
                  .require("weight_map")
                  .members()
                  .forEach((name, shard) -> index.put(name, shard.as(resolve))));
    }
    return index;
  }
}
