package assay.cli.fuzz;

import assay.files.io.Failures;
import assay.files.io.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Finds the kernels and the saved cases that a command line names. */
final class FuzzInputs {
  private static final String KERNEL_FILE = "kernel.json";
  private static final int DEEPEST = 16;
  private static final int MOST_ENTRIES = 200_000;

  private FuzzInputs() {}

  /** A folder stands for its own kernel.json, or else for all of those below it. */
  static List<Path> kernels(List<Path> named) {
    return named.stream().flatMap(path -> kernelsIn(path).stream()).distinct().toList();
  }

  private static List<Path> kernelsIn(Path path) {
    if (!Files.isDirectory(path) || Files.exists(path.resolve(KERNEL_FILE))) {
      return List.of(path);
    }
    try (Stream<Path> walk = Files.walk(path, DEEPEST, FileVisitOption.FOLLOW_LINKS)) {
      List<Path> all = walk.limit(MOST_ENTRIES + 1).toList();
      if (all.size() > MOST_ENTRIES) {
        throw Failures.bad(
            path, "passes the limit of " + MOST_ENTRIES + " files; name the kernels");
      }
      List<Path> found = all.stream().filter(file -> file.endsWith(KERNEL_FILE)).sorted().toList();
      // With none, the reader says what is missing.
      return found.isEmpty() ? List.of(path) : found;
    } catch (IOException e) {
      throw Failures.of(e).at(path);
    } catch (UncheckedIOException e) {
      throw Failures.of(Objects.requireNonNull(e.getCause())).at(path);
    }
  }

  static List<Path> cases(Path named) {
    List<Path> cases =
        Files.isDirectory(named) ? Folders.list(named, ".*\\.safetensors") : List.of(named);
    if (cases.isEmpty()) {
      throw Failures.bad(named, "holds no saved case");
    }
    return cases;
  }
}
