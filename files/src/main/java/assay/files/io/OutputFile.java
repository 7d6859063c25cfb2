package assay.files.io;

import assay.reference.AssayException;
import assay.reference.BadInputException;
import assay.reference.support.RunInputs;
import assay.reference.support.Text;
import assay.reference.support.WholeFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.function.Predicate;

/**
 * Writes a {@link WholeFile}, or throws a {@link BadInputException} that names it and the cause.
 */
public final class OutputFile {
  private OutputFile() {}

  public static void writeString(Path file, String text) {
    write(file, out -> out.write(text.getBytes(StandardCharsets.UTF_8)));
  }

  public static void write(Path file, WholeFile.Content content) {
    Failures.check(
        "cannot write " + file,
        () -> {
          try {
            WholeFile.write(file, content);
          } catch (IOException e) {
            throw Failures.of(e);
          }
        });
  }

  /**
   * Tells before a long run whether {@link #write} would be refused, and changes nothing.
   *
   * @throws BadInputException if it would
   */
  public static void checkWritable(Path file) {
    Failures.check(
        "cannot write " + file,
        () -> {
          try {
            RunInputs.refuse(file);
            probe(file.toAbsolutePath());
          } catch (IOException e) {
            throw Failures.of(e);
          }
        });
  }

  /**
   * Refuses to replace a file that is neither empty nor of the output's own kind.
   *
   * @param kind such as "a device file"
   * @param isOfKind goes by the content, and may throw what a reader throws
   */
  public static void checkKind(Path file, String option, String kind, Predicate<Path> isOfKind) {
    if (hasContent(file) && !holds(file, isOfKind)) {
      throw new BadInputException(
          Text.printable(
              "%s would replace %s, which is not %s; choose another name"
                  .formatted(option, file, kind)));
    }
  }

  /** Whether replacing {@code file} would lose anything. */
  public static boolean hasContent(Path file) {
    return Files.isRegularFile(file) && file.toFile().length() > 0;
  }

  private static boolean holds(Path file, Predicate<Path> isOfKind) {
    try {
      return RunInputs.ignoreDuring(() -> isOfKind.test(file));
    } catch (AssayException _) {
      return false;
    }
  }

  private static void probe(Path file) throws IOException {
    Path folder = Folders.parent(file);
    try {
      BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
      if (found.isDirectory()) {
        throw new BadInputException("it is a folder");
      }
      if (!found.isRegularFile()) {
        return;
      }
      folder = Folders.parent(file.toRealPath());
    } catch (NoSuchFileException _) {
      while (!Files.exists(folder, LinkOption.NOFOLLOW_LINKS)) {
        folder = Folders.parent(folder);
      }
    }
    Files.delete(Files.createFile(WholeFile.draftIn(folder)));
  }
}
