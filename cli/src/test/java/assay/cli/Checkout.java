package assay.cli;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The project's own files. */
final class Checkout {
  static final Path ROOT = Path.of(System.getProperty("assay.root"));
  static final Path SAMPLES = ROOT.resolve("files/src/test/resources/samples");
  static final Path ONNX = ROOT.resolve("files/src/test/resources/onnx");
  static final Path TUTORIAL = ROOT.resolve("examples/tutorial");
  static final Path DEVICE =
      ROOT.resolve("simulator/src/test/resources/assay/simulator/device-v1.json");

  private Checkout() {}

  /** Skips the test unless the conformance data is at hand. */
  static Path conformance(String path) {
    String folder = System.getProperty("assay.conformance", "");
    assumeTrue(!folder.isEmpty(), "assay.conformance is not set");
    return Path.of(folder, path);
  }

  /** The file itself, or all files below a folder. */
  static List<Path> filesIn(Path path) throws IOException {
    try (Stream<Path> walk = Files.walk(path)) {
      return walk.filter(Files::isRegularFile).sorted().toList();
    }
  }

  /** Copies a file or a folder, and returns {@code target}. */
  static Path copy(Path source, Path target) throws IOException {
    for (Path file : filesIn(source)) {
      Path copy = target.resolve(source.relativize(file));
      Files.createDirectories(copy.resolveSibling(""));
      Files.write(copy, Files.readAllBytes(file));
    }
    return target;
  }
}
