package assay.golden.fuzz;

import assay.files.Computes;
import java.nio.file.Path;
import java.util.List;

/** A fault, at the smallest case in which the fuzzer could show it. Its text is the full report. */
public interface Failure {
  /**
   * {@code wrong-result}, {@code unwritten-output}, {@code input-modified}, {@code crash}, {@code
   * hang}, or the label of one of the simulator's checks.
   */
  String kind();

  String message();

  Computes computes();

  int m();

  int k();

  int n();

  /** B, the products in the call. */
  int pairs();

  /** E, the stacked weight matrices. */
  int matrices();

  /** What the fault was seen to depend on. */
  List<String> patterns();

  /**
   * Writes the case, for {@link Fuzzer#replay}.
   *
   * @throws assay.reference.BadInputException if the file holds something else
   */
  void save(Path file);
}
