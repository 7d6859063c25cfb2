package assay.reference.format;

import java.util.List;
import java.util.stream.Stream;

/**
 * How weights are stored. In every format a weight is {@code (element − zero) · scale + offset},
 * where the element is the value of its own code and the other three belong to its group.
 */
public sealed interface Format permits DenseFormat, NBitsFormat, MlxFormat, QdqFormat, GgufFormat {
  /** The name in reports and {@code kernel.json}, such as {@code nbits} or {@code mxfp4}. */
  String id();

  /** The bits of one code. */
  int bits();

  /** How many weights share a scale; 1 if there are no scales. */
  int group();

  Layout layout();

  default boolean isQuantized() {
    return true;
  }

  /** K must be a multiple of this. */
  default int kStep() {
    return 1;
  }

  /** N must be a multiple of this. */
  default int nStep() {
    return 1;
  }

  /** Every format, with the usual group sizes. Tests and generators go through this list. */
  static List<Format> all() {
    return Stream.<List<? extends Format>>of(
            DenseFormat.all(),
            NBitsFormat.all(),
            MlxFormat.all(),
            QdqFormat.all(),
            List.of(GgufFormat.values()))
        .<Format>flatMap(List::stream)
        .toList();
  }
}
