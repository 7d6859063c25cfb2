package assay.cli.output;

import assay.files.internal.io.OutputFile;
import assay.reference.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** A file that gets a command's result beside stdout, and must never replace the user's data. */
public final class ResultFile {
  private final Path file;
  private final String option;

  /** The usual one first. A file that has one of these, or that starts so, may be replaced. */
  private final List<String> extensions;

  private final String start;

  private ResultFile(Path file, String option, List<String> extensions, String start) {
    this.file = file;
    this.option = option;
    this.extensions = extensions;
    this.start = start;
  }

  public static ResultFile page(Path file) {
    return new ResultFile(file, "--report", List.of(".html", ".htm"), "<!DOCTYPE html");
  }

  public static ResultFile junit(Path file) {
    return new ResultFile(file, "--junit", List.of(".xml"), "<?xml");
  }

  /** Throws before a long run what {@link #write} would throw after it. */
  public void check() {
    OutputFile.checkWritable(file);
    refuseToReplaceData();
  }

  public void write(String text) {
    // The run may have put one of its own results there.
    refuseToReplaceData();
    OutputFile.writeString(file, text);
  }

  /** {@code verify --report model.onnx} is an easy slip. */
  private void refuseToReplaceData() {
    String name = file.toString().toLowerCase(Locale.ROOT);
    if (!Files.isRegularFile(file) || extensions.stream().anyMatch(name::endsWith)) {
      return;
    }
    try (InputStream in = Files.newInputStream(file)) {
      String found = new String(in.readNBytes(start.length()), StandardCharsets.ISO_8859_1);
      if (found.isEmpty() || found.equalsIgnoreCase(start)) {
        return;
      }
    } catch (IOException e) {
      throw new BadInputException("cannot tell whether " + option + " may replace " + file, e);
    }
    throw new BadInputException(
        "%s would replace %s, which holds something else; name a FILE%s"
            .formatted(option, file, extensions.getFirst()));
  }
}
