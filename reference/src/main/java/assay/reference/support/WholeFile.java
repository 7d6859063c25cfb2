package assay.reference.support;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.UUID;
import java.util.function.Consumer;

/** Writes a file whole or not at all: a full disk or Ctrl-C leaves what was there before. */
public final class WholeFile {
  /** What goes into a file. */
  @FunctionalInterface
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  private WholeFile() {}

  /**
   * Creates the folders on the way, and replaces {@code file}, or what it links to, unless that is
   * one of the {@link RunInputs}.
   */
  public static void write(Path file, Content content) throws IOException {
    RunInputs.refuse(file);
    rewrite(file, content);
  }

  /** For a file that is meant to be read and written back, such as a cache. */
  public static void rewrite(Path file, Content content) throws IOException {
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
  }

  /**
   * Has {@code writer} make a file beside {@code file}, and gives it that name if the name is free.
   * Of several processes that try at once, one gets it.
   *
   * @return whether {@code file} now holds those bytes
   */
  public static boolean create(Path file, Consumer<Path> writer) throws IOException {
    Path draft = draftIn(file.toAbsolutePath().resolveSibling(""));
    try (var cleanup = new Cleanup(() -> draft.toFile().delete())) {
      writer.accept(cleanup.acquire(() -> draft));
      try {
        Files.createFile(file);
      } catch (FileAlreadyExistsException _) {
        return Files.isRegularFile(file) && Files.mismatch(draft, file) < 0;
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      return true;
    }
  }

  /** A new name for a file that is not yet complete. */
  public static Path draftIn(Path folder) {
    return folder.resolve(".assay-" + UUID.randomUUID() + ".part");
  }

  private static void replace(Path file, Content content) throws IOException {
    Path folder = file.resolveSibling("");
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder);
    }
    Path draft = draftIn(folder);
    try (var cleanup = new Cleanup(() -> draft.toFile().delete())) {
      try (FileChannel channel =
          cleanup.acquire(
              () ->
                  FileChannel.open(
                      draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE))) {
        copyPermissions(file, draft);
        var out = new BufferedOutputStream(Channels.newOutputStream(channel));
        content.writeTo(out);
        out.flush();
        // The content may have closed the stream, as a wrapping writer does.
        if (channel.isOpen()) {
          channel.force(false);
        }
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }
  }

  /** A file that was private stays so. */
  private static void copyPermissions(Path file, Path draft) {
    var view = Files.getFileAttributeView(file, PosixFileAttributeView.class);
    try {
      if (view != null && Files.exists(file)) {
        Files.setPosixFilePermissions(draft, view.readAttributes().permissions());
      }
    } catch (IOException _) {
      // Some file systems have no permissions to set.
    }
  }
}
