package assay.files.io;

import assay.reference.BadInputException;
import assay.reference.support.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finding the files that belong to a model. */
public final class Folders {
  private static final Pattern SHARD = Pattern.compile("(.*)-(\\d{1,6})-of-(0?\\d{1,5})(\\.\\w+)");

  private Folders() {}

  public static Path parent(Path file) {
    return file.resolveSibling("");
  }

  public static String name(Path file) {
    return String.valueOf(file.getFileName());
  }

  /** The entries whose names match, in natural order, less hidden ones such as macOS's "._". */
  public static List<Path> list(Path folder, String regex) {
    Pattern pattern = Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(file -> !name(file).startsWith(".") && pattern.matcher(name(file)).matches())
          .sorted(Comparator.comparing(Folders::name, Text::compareNaturally))
          .toList();
    } catch (IOException e) {
      throw Failures.of(e).at(Text.printable(folder.toString()));
    }
  }

  /** Resolves a path that a model gives, which may be neither absolute nor lead out by "..". */
  public static Path inside(Path folder, String location) {
    Path relative = path(location.replace('\\', '/')).normalize();
    if (relative.getRoot() != null || relative.startsWith("..") || location.matches("\\w:.*")) {
      throw new BadInputException(Text.quote(location) + " is outside the model's folder");
    }
    return folder.resolve(relative);
  }

  public static Path path(String text) {
    try {
      return Path.of(text);
    } catch (InvalidPathException e) {
      throw new BadInputException(Text.quote(text) + " is not a path: " + e.getReason(), e);
    }
  }

  /** All the files of the set that a name like {@code model-00001-of-00003.gguf} is one of. */
  public static List<Path> shardsOf(Path file) {
    Matcher shard = SHARD.matcher(name(file));
    if (!shard.matches()) {
      return List.of(file);
    }
    IntFunction<Path> numbered =
        i ->
            file.resolveSibling(
                String.format(
                    Locale.ROOT,
                    "%s-%0" + shard.group(2).length() + "d-of-%s%s",
                    shard.group(1),
                    i,
                    shard.group(3),
                    shard.group(4)));
    // A few models count their shards from 0.
    int first = Files.exists(numbered.apply(0)) ? 0 : 1;
    int count = Integer.parseInt(shard.group(3));
    int last = first == 0 && !Files.exists(numbered.apply(count)) ? count - 1 : count;
    return Stream.concat(IntStream.rangeClosed(first, last).mapToObj(numbered), Stream.of(file))
        .distinct()
        .toList();
  }

  public static void requireShard(Path shard) {
    if (!Files.exists(shard)) {
      throw Failures.bad(shard, "this shard of the model is missing");
    }
  }
}
