package assay.files;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** Writes a file whole or not at all. */
public final class OutputFile {
  private OutputFile() {}

  /** What goes into a file. */
  @FunctionalInterface
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  public static void write(Path file, Content content) {
    throw new UnsupportedOperationException();
  }

  public static void writeString(Path file, String text) {
    throw new UnsupportedOperationException();
  }
}
