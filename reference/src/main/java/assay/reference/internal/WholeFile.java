package assay.reference.internal;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.UUID;

/** Writes a file whole or not at all: a full disk or Ctrl-C leaves what was there before. */
public final class WholeFile {
  /** What goes into a file. */
  @FunctionalInterface
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  private WholeFile() {}

  /** Creates the folders on the way, and replaces {@code file}, or what it links to. */
  public static void write(Path file, Content content) throws IOException {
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
