package assay.harness;

import java.util.BitSet;
import java.util.List;

/** What a target's code is, and how much of it has run, for reports. */
public interface CodeMap {
  CodeMap OPAQUE = _ -> Coverage.UNKNOWN;

  /** Describes the parts of the target that are not among {@code paths}. */
  Coverage coverage(BitSet paths);

  /** The names of the kernels that it launches. */
  default List<String> entries() {
    return List.of();
  }

  default List<KernelCode> modules() {
    return List.of();
  }

  /** What the cases so far could not check, whatever their shapes. */
  default List<String> unchecked() {
    return List.of();
  }
}
