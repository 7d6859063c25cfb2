package assay.files;

import assay.files.internal.io.Failures;
import assay.files.internal.io.Folders;
import assay.reference.BadInputException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.UUID;

/** Writes a file whole or not at all: a full disk or Ctrl-C leaves what was there before. */
public final class OutputFile {
  /** What goes into a file. */
  @FunctionalInterface
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  private OutputFile() {}

  public static void writeString(Path file, String text) {
    write(file, out -> out.write(text.getBytes(StandardCharsets.UTF_8)));
  }

  /**
   * Creates the folders on the way, and replaces {@code file}, or what it links to.
   *
   * @throws BadInputException if the file cannot be written
   */
  public static void write(Path file, Content content) {
    Failures.check(
        "cannot write " + file,
        () -> {
          try {
            if (!Files.exists(file)) {
              replace(file.toAbsolutePath(), content);
            } else if (Files.isRegularFile(file)) {
              replace(file.toRealPath(), content);
            } else {
              // A device or a pipe, such as /dev/null, must not be replaced.
              try (OutputStream out = Files.newOutputStream(file)) {
                content.writeTo(out);
              }
            }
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
            probe(file.toAbsolutePath());
          } catch (IOException e) {
            throw Failures.of(e);
          }
        });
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
    Files.delete(Files.createFile(draftIn(folder)));
  }

  private static Path draftIn(Path folder) {
    return folder.resolve(".assay-" + UUID.randomUUID() + ".part");
  }

  private static void replace(Path file, Content content) throws IOException {
    Path folder = Folders.parent(file);
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder);
    }
    Path draft = draftIn(folder);
    draft.toFile().deleteOnExit();
    try {
      try (FileChannel channel =
          FileChannel.open(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
        var out = new BufferedOutputStream(Channels.newOutputStream(channel));
        content.writeTo(out);
        out.flush();
        // The content may have closed the stream, as a wrapping writer does.
        if (channel.isOpen()) {
          channel.force(false);
        }
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
