package assay.files.internal.checkpoint;

import assay.files.internal.safetensors.Container;
import assay.files.io.Failures;
import assay.files.io.Folders;
import assay.files.io.Json;
import assay.reference.support.Text;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The files of a folder's checkpoint. transformers loads what the index names, and mlx-lm every
 * {@code model*.safetensors}, so both count, but for those that hold the same tensors over again.
 */
final class Shards {
  static final String INDEX = "model.safetensors.index.json";

  private static final String WHOLE = "model(-\\d+-of-\\d+)?\\.safetensors";
  private static final Pattern LAYER = Pattern.compile("\\b(?:layers|h)\\.(\\d{1,9})\\.");

  private final Map<String, Path> index;

  /** Converters copy the index of the model that they started from, whose shards are gone. */
  private final boolean stale;

  private final Set<Path> files = new LinkedHashSet<>();

  Shards(Path folder) {
    index = index(folder);
    var indexed = new LinkedHashSet<>(index.values());
    stale =
        indexed.stream().noneMatch(file -> Files.exists(file, LinkOption.NOFOLLOW_LINKS))
            && !Folders.list(folder, WHOLE).isEmpty();
    if (!stale) {
      indexed.forEach(Folders::requireShard);
      files.addAll(indexed);
    }
    // Published sets have gaps in their numbers, so with an index the numbers promise nothing.
    files.stream().findFirst().stream()
        .flatMap(first -> Folders.shardsOf(first).stream().filter(Files::exists))
        .toList()
        .forEach(files::add);
    var seen = new HashSet<>(files);
    var others = new ArrayList<List<Path>>();
    for (Path file : files.isEmpty() ? candidates(folder) : usual(folder)) {
      if (!seen.contains(file)) {
        others.add(Folders.shardsOf(file));
        others.getLast().forEach(Folders::requireShard);
        seen.addAll(others.getLast());
      }
    }
    if (files.isEmpty() && !others.isEmpty()) {
      files.addAll(others.removeFirst());
    }
    var taken = new HashSet<>(others.isEmpty() ? Set.<String>of() : names(files));
    for (List<Path> set : others) {
      Set<String> more = names(set);
      if (Collections.disjoint(taken, more)) {
        taken.addAll(more);
        files.addAll(set);
      }
    }
  }

  /** What mlx-lm loads, or else whatever there is. */
  static List<Path> candidates(Path folder) {
    List<Path> usual = usual(folder);
    return usual.isEmpty() ? Folders.list(folder, ".*\\.safetensors") : usual;
  }

  private static List<Path> usual(Path folder) {
    var usual = new ArrayList<>(Folders.list(folder, "model.*\\.safetensors"));
    usual.sort(Comparator.comparing(file -> !Folders.name(file).matches(WHOLE)));
    return usual;
  }

  Set<Path> files() {
    return files;
  }

  /** Refuses a checkpoint that lacks what its index lists. */
  void checkWhole(Set<String> tensors, Config config) {
    // A conversion renames tensors and drops some, but keeps every layer of the decoder.
    Set<Long> layers =
        tensors.stream().flatMap(name -> layer(name).stream()).collect(Collectors.toSet());
    long count = config.layers().orElse(Long.MAX_VALUE);
    index.forEach(
        (name, shard) -> {
          if (!stale && !tensors.contains(name)) {
            throw Failures.bad(
                shard, "has no tensor " + Text.quote(name) + ", which " + INDEX + " puts there");
          }
          if (stale && layer(name).filter(i -> i < count && !layers.contains(i)).isPresent()) {
            throw Failures.bad(
                shard, "this shard is missing, and no other has the layer of " + Text.quote(name));
          }
        });
  }

  private static Optional<Long> layer(String tensor) {
    Matcher layer = LAYER.matcher(tensor);
    return layer.find() ? Optional.of(Long.parseLong(layer.group(1))) : Optional.empty();
  }

  private static Set<String> names(Collection<Path> shards) {
    try (Arena arena = Arena.ofConfined()) {
      return shards.stream()
          .flatMap(shard -> Container.read(shard, arena).tensors().keySet().stream())
          .collect(Collectors.toSet());
    }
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
