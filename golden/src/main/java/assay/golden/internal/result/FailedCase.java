package assay.golden.internal.result;

import assay.files.Computes;
import assay.files.internal.io.Failures;
import assay.files.internal.io.OutputFile;
import assay.golden.fuzz.Failure;
import assay.golden.internal.generate.Sizes;
import assay.reference.device.Finding;
import assay.reference.internal.WholeFile;
import java.io.IOException;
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

  public FailedCase withSaver(Consumer<Path> other) {
    return new FailedCase(
        kind, message, computes, m, k, n, pairs, matrices, patterns, sites, outputs, other);
  }

  @Override
  public void save(Path file) {
    if (!OutputFile.hasContent(file)) {
      saver.accept(file);
    } else if (!saveIfFree(file)) {
      throw Failures.bad(file, "holds something else, which a saved case does not replace");
    }
  }

  /** Returns false, and changes nothing, if {@code file} exists and is not this very case. */
  public boolean saveIfFree(Path file) {
    try {
      return WholeFile.create(file, saver);
    } catch (IOException e) {
      throw Failures.of(e).at("cannot write " + file);
    }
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
