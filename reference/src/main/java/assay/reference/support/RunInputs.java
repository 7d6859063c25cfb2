package assay.reference.support;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;

/**
 * The files that a command has read. Readers add them, and {@link WholeFile} replaces none, under
 * any name or link. Outside a command nothing is kept: a program knows what it overwrites.
 */
public final class RunInputs {
  private static final ScopedValue<Set<Path>> FILES = ScopedValue.newInstance();

  private RunInputs() {}

  /** Runs a command, which opens its files on this thread, and returns its exit code. */
  public static int protectDuring(IntSupplier command) {
    return ScopedValue.where(FILES, new LinkedHashSet<>()).call(command::getAsInt);
  }

  /** For a look at an old output, which does not make it an input. */
  public static boolean ignoreDuring(BooleanSupplier look) {
    return ScopedValue.where(FILES, new LinkedHashSet<>()).call(look::getAsBoolean);
  }

  public static void add(Path file) {
    if (FILES.isBound()) {
      FILES.get().add(file);
    }
  }

  /** For a word that may or may not name a file. */
  public static void addIfFile(String word) {
    try {
      add(Path.of(word));
    } catch (InvalidPathException _) {
      // Then it names none.
    }
  }

  /** Throws if {@code output} is one of the inputs. */
  public static void refuse(Path output) throws IOException {
    if (!FILES.isBound() || !Files.isRegularFile(output)) {
      return;
    }
    for (Path input : FILES.get()) {
      if (Files.exists(input) && Files.isSameFile(input, output)) {
        String alias = input.equals(output) ? "" : " (as " + input + ")";
        throw new FileSystemException(
            output.toString(),
            null,
            "this run reads it" + alias + ", and the output would destroy it");
      }
    }
  }
}
