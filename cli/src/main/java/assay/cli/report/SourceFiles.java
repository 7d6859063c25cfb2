package assay.cli.report;

import assay.harness.KernelCode;
import assay.reference.support.RunInputs;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Reads the sources that PTX names. Reports get passed on, and PTX can name any file, so only
 * regular files inside the kernel.json's folder are read, and the kernel's own {@code source}.
 */
public final class SourceFiles {
  private static final long MAX_BYTES = 8 << 20;
  private static final Pattern NAMED = Pattern.compile("\\.file\\s+\\d+\\s+\"([^\"\\n]+)\"");

  private SourceFiles() {}

  /** Makes the sources that a kernel's PTX names inputs of the run. */
  public static void protect(KernelCode code, Path kernelJson) {
    for (MatchResult named : NAMED.matcher(code.ptx()).results().toList()) {
      try {
        RunInputs.add(code.file().resolveSibling(named.group(1)));
        RunInputs.add(kernelJson.resolveSibling(named.group(1)));
      } catch (InvalidPathException _) {
        // No output can have that name either.
      }
    }
  }

  /**
   * The lines of a file; nothing if it is missing, or may not be read.
   *
   * @param code the kernel's PTX or CUDA file
   */
  static Optional<List<String>> read(String name, Path kernelJson, Path code) {
    return readAt(code, name, kernelJson, code)
        .or(() -> readAt(kernelJson, name, kernelJson, code));
  }

  private static Optional<List<String>> readAt(
      Path sibling, String name, Path kernelJson, Path code) {
    try {
      Path file = sibling.resolveSibling(name).toRealPath();
      Path folder = kernelJson.resolveSibling("").toRealPath();
      boolean allowed = file.startsWith(folder) || file.equals(code.toRealPath());
      if (!allowed || !Files.isRegularFile(file) || Files.size(file) > MAX_BYTES) {
        return Optional.empty();
      }
      String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
      return Optional.of(text.substring(text.startsWith("\uFEFF") ? 1 : 0).lines().toList());
    } catch (IOException | InvalidPathException _) {
      return Optional.empty();
    }
  }
}
