package assay.golden.internal.result;

import assay.files.Computes;
import assay.golden.fuzz.Failure;
import assay.golden.internal.generate.Sizes;
import assay.reference.device.Finding;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;

/**
 * A {@link Failure} with its places in the code and in y.
 *
 * @param sites the thread at fault and any others that took part, if the simulator saw it
 * @param outputs present if the fault is in the outputs
 */
public record FailedCase(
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
    Consumer<Path> saver)
    implements Failure {

  public FailedCase {
    patterns = List.copyOf(patterns);
    sites = List.copyOf(sites);
  }

  @Override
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
