package assay.files.internal.safetensors;

import assay.reference.format.part.Part;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The names that mean something in every case file. A format may have more, which others may use
 * freely.
 */
public final class CaseKeys {
  public static final String VERSION = "assay_case_version";
  public static final int NEWEST_VERSION = 1;

  /** Set only where an index is -1, so other cases may use it as an extra. */
  public static final String ABSENT = "absent_expert";

  public static final List<String> OUTPUTS = List.of("y", "y_f32");

  public static final Set<String> TENSORS =
      Stream.concat(Part.NAMES.stream(), Stream.of("x", "bias", "lhs_indices", "rhs_indices"))
          .collect(Collectors.toUnmodifiableSet());

  public static final Set<String> METADATA =
      Set.of(
          VERSION,
          "op",
          "mode",
          "bits",
          "group_size",
          "transpose",
          "dtype",
          "sorted_indices",
          "indices_passed",
          "alpha",
          "beta",
          "special_codes",
          "output_shape",
          "axis",
          "block_size",
          "codes_type",
          "weight_shape",
          "zero_points_shape");

  private CaseKeys() {}
}
