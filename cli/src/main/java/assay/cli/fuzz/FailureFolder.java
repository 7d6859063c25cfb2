package assay.cli.fuzz;

import assay.cli.output.Terminal;
import assay.golden.fuzz.Failure;
import assay.reference.BadInputException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Keeps failing cases, none in place of another, and gives the command that replays each.
 *
 * @param flags the words after {@code fuzz} with which another run gets the same target and claim
 */
public record FailureFolder(Path folder, long seed, List<String> flags) {
  /** Returns the case's file. */
  public static Path save(Failure failure, Path folder, long seed) {
    String stem =
        "%s-m%s-k%s-n%s-seed%s"
            .formatted(failure.kind(), failure.m(), failure.k(), failure.n(), seed);
    Path file = folder.resolve(stem + ".safetensors");
    for (int number = 2; !failure.saveIfFree(file); number++) {
      file = folder.resolve(stem + "-" + number + ".safetensors");
    }
    return file;
  }

  /** A fault is still reported if its case cannot be written. */
  FuzzOutput.Saved save(Failure failure, Terminal terminal) {
    try {
      return savedAs(failure, save(failure, folder, seed));
    } catch (BadInputException e) {
      terminal.warn("cannot save the case in " + folder + ": " + e.getMessage());
      return new FuzzOutput.Saved(failure, null, null);
    }
  }

  FuzzOutput.Saved savedAs(Failure failure, Path file) {
    var words = new ArrayList<>(List.of(System.getProperty("assay.command", "assay"), "fuzz"));
    words.addAll(flags);
    words.addAll(List.of("--replay", file.toString()));
    return new FuzzOutput.Saved(
        failure, file, words.stream().map(FailureFolder::quoted).collect(Collectors.joining(" ")));
  }

  private static String quoted(String word) {
    return word.matches("[\\w./,:=+@-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
