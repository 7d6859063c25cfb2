package assay.benchmarks;

import assay.files.search.TensorFile;
import assay.golden.Oracle;
import assay.reference.Contract;
import assay.reference.Shape;
import assay.reference.format.NBitsWeights;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;

/** NumPy on one thread in a process of its own: dequantize, then one float64 product. */
final class NumpyPeer implements Contender {
  private final Path folder;
  private final Process process;
  private final PrintStream requests;
  private final BufferedReader answers;
  private final double first;

  NumpyPeer(Work work) throws IOException {
    var weights = (NBitsWeights) work.product().weights();
    folder = Files.createTempDirectory("assay-numpy");
    TensorFile.write(
        folder.resolve("x.npy"),
        "x",
        work.input().x().reshape(Shape.of(work.input().rows(), weights.k())));
    TensorFile.write(folder.resolve("codes.npy"), "codes", weights.codes());
    TensorFile.write(folder.resolve("scales.npy"), "scales", weights.scales());
    TensorFile.write(
        folder.resolve("zero_points.npy"),
        "zero_points",
        Objects.requireNonNull(weights.zeroPoints()));
    Path script = folder.resolve("numpy_peer.py");
    try (InputStream source = NumpyPeer.class.getResourceAsStream("numpy_peer.py")) {
      Files.copy(Objects.requireNonNull(source), script);
    }
    String python = Objects.requireNonNullElse(System.getenv("PYTHON"), "python3");
    var builder = new ProcessBuilder(python, script.toString(), folder.toString());
    builder.environment().put("OPENBLAS_NUM_THREADS", "1");
    // Left set, these would hold OpenBLAS to an older CPU's kernels.
    builder.environment().remove("OPENBLAS_CORETYPE");
    builder.environment().remove("OPENBLAS_L2_SIZE");
    process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    requests = new PrintStream(process.getOutputStream(), true, StandardCharsets.UTF_8);
    answers = process.inputReader();
    first = Oracle.of(work.product(), Contract.DEFAULT).expect(work.input()).value(0);
  }

  @Override
  public void run() {
    requests.println();
    try {
      String answer = answers.readLine();
      if (answer == null || Math.abs(Double.parseDouble(answer) - first) > 1e-9) {
        throw new IllegalStateException("NumPy answered " + answer + ", and the oracle " + first);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    requests.close();
    process.destroy();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        Files.delete(file);
      }
      Files.delete(folder);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
