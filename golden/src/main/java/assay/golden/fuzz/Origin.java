package assay.golden.fuzz;

import assay.files.Model;
import assay.files.Safetensors;
import assay.files.io.Failures;
import assay.reference.support.WholeFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Which kernel, worker or backend a saved case came from. It goes by place and not by code, so a
 * kernel is still the same one once it is fixed.
 */
record Origin(String text) {
  private static final String KEY = "fuzz_target";

  /** {@code path} is a kernel.json, or its folder. */
  static Origin ofKernel(Path path) {
    Path file = Files.isDirectory(path) ? path.resolve("kernel.json") : path;
    try {
      // Its PTX is looked for beside it, also if it is itself a link.
      Path folder = file.toAbsolutePath().resolveSibling("").toRealPath();
      return new Origin("kernel " + folder.resolve(file.getFileName()));
    } catch (IOException e) {
      throw Failures.of(e).at(path);
    }
  }

  static Origin ofWorker(String command) {
    return new Origin("worker " + command.strip());
  }

  static Origin ofBackend(String name, Map<String, String> settings) {
    return new Origin(
        "backend " + name + (settings.isEmpty() ? "" : " " + new TreeMap<>(settings)));
  }

  /** The same failure, whose saved case names this origin. */
  Failure sign(Failure failure) {
    return failure.withSaver(file -> saveSigned(failure, file));
  }

  private void saveSigned(Failure failure, Path file) {
    Path unsigned = WholeFile.draftIn(file.resolveSibling(""));
    unsigned.toFile().deleteOnExit();
    failure.saver().accept(unsigned);
    try (Safetensors saved = Safetensors.open(unsigned)) {
      var metadata = new LinkedHashMap<>(saved.metadata());
      metadata.putIfAbsent(KEY, text);
      Safetensors.write(file, saved.tensors(), metadata);
    } finally {
      unsigned.toFile().delete();
    }
  }

  /** What a replay here leaves unchecked, if the case is known to be another's. */
  Optional<String> gapIn(Model saved) {
    return Optional.ofNullable(saved.extraMetadata().get(KEY))
        .filter(other -> !other.equals(text))
        .map(other -> other + ", which this case came from");
  }
}
