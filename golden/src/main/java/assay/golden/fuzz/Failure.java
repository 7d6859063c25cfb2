package assay.golden.fuzz;

import assay.files.Computes;
import assay.golden.internal.generate.Sizes;
import assay.reference.device.Finding;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;

/**
 * A fault, at the smallest case in which the fuzzer could show it.
 *
 * @param kind {@code wrong-result}, {@code unwritten-output}, {@code input-modified}, {@code
 *     crash}, {@code hang}, or the label of one of the simulator's checks
 * @param pairs B, the products in the call
 * @param matrices E, the stacked weight matrices
 * @param patterns what the fault was seen to depend on
 * @param sites the thread at fault and any others that took part, if the simulator saw it
 * @param outputs present if the fault is in the outputs
 * @param saver writes the case to a file, for {@link Fuzzer#replay}
 */
public record Failure(
    String kind,
    String message,
    Computes computes,
    int m,
    int k,
    int n,
    int pairs,
    int matrices,
    List<String> patterns,
    List<Finding.Site> sites,
    Optional<WrongOutputs> outputs,
    Consumer<Path> saver) {

  public Failure {
    patterns = List.copyOf(patterns);
    sites = List.copyOf(sites);
  }

  public void save(Path file) {
    saver.accept(file);
  }

  @Override
  public String toString() {
    var text = new StringJoiner("\n  ");
    text.add(kind + " at " + new Sizes(m, k, n, pairs, matrices) + " (" + computes + ")");
    message.lines().forEach(text::add);
    patterns.forEach(pattern -> text.add("- " + pattern));
    return text.toString();
  }
}
