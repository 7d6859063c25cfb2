package assay.reference.format;

import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * How weights are stored. In every format a weight is {@code (element − zero) · scale + offset},
 * where the element is the value of its own code and the other three belong to its group.
 *
 * <p>{@link #parts} says where each of those lies. Case files, the buffers of kernels and the
 * generators go by that alone.
 */
public sealed interface Format
    permits DenseFormat, NBitsFormat, MlxFormat, QdqFormat, GgufFormat, CheckpointFormat {
  /** The size of a group that covers its whole axis, since no axis is longer. */
  int WHOLE = 1 << 25;

  /** The name in reports and {@code kernel.json}, such as {@code nbits} or {@code mxfp4}. */
  String id();

  /** The bits of one code. */
  int bits();

  /** How many weights share a scale; 1 if there are no scales. It may be {@link #WHOLE}. */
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

  /** Whether its weights can be a stack of matrices. */
  default boolean stacks() {
    return true;
  }

  /** Whether {@code g_idx} may give groups any sizes, and not only shuffle the terms. */
  default boolean allowsUnevenGroups() {
    return false;
  }

  /** What tells it from the other formats of its id, under the keys of {@code kernel.json}. */
  default Map<String, Object> options() {
    var options = new LinkedHashMap<String, Object>();
    options.put("bits", bits());
    options.put("group", group() == WHOLE ? "K" : group());
    return options;
  }

  /** The type of its weights, if they are plain floats. */
  default Optional<FloatType> weightType() {
    return Optional.empty();
  }

  /** What a case file calls its product. */
  default String operation(boolean gathered) {
    return gathered ? "gather_matmul" : "matmul";
  }

  /**
   * The tensors of one matrix. {@code floats} is their type wherever the format leaves that open.
   */
  List<Part> parts(FloatType floats, int n, int k);

  /** The weights that stacks of those {@link #parts} hold. */
  Weights weights(Shape batch, int n, int k, Parts parts);

  /** Every format, with the usual group sizes. Tests and generators go through this list. */
  static List<Format> all() {
    return Formats.ALL;
  }
}
