package assay.golden.fuzz;

import assay.files.Computes;
import assay.files.io.Failures;
import assay.files.io.OutputFile;
import assay.golden.internal.trial.Ruling;
import assay.golden.internal.trial.Trial;
import assay.harness.Fault;
import assay.harness.Sizes;
import assay.reference.device.Finding;
import assay.reference.support.WholeFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;

/**
 * A fault, at the smallest case in which the fuzzer could show it. Its text is the full report.
 *
 * @param kind {@code wrong-result}, {@code unwritten-output}, {@code input-modified}, {@code
 *     crash}, {@code hang}, or the label of one of the simulator's checks
 * @param pairs B, the products in the call
 * @param matrices E, the stacked weight matrices
 * @param patterns what the fault was seen to depend on
 * @param sites the thread at fault and any others that took part, if the simulator saw it
 * @param outputs present if the fault is in the outputs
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

  /** A fault as it is reported, with a way to save its case. */
  static Failure of(
      Trial trial, Ruling ruling, Fault fault, List<String> patterns, Consumer<Path> saver) {
    Sizes sizes = trial.sizes();
    return new Failure(
        fault.kind(),
        fault.message(),
        trial.computes(),
        sizes.m(),
        sizes.k(),
        sizes.n(),
        sizes.pairs(),
        sizes.matrices(),
        patterns,
        fault.sites(),
        ruling.mismatch().map(WrongOutputs::of),
        saver);
  }

  Failure withSaver(Consumer<Path> other) {
    return new Failure(
        kind, message, computes, m, k, n, pairs, matrices, patterns, sites, outputs, other);
  }

  /**
   * Writes the case, for {@link Fuzzer#replay}.
   *
   * @throws assay.reference.BadInputException if the file holds something else
   */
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
