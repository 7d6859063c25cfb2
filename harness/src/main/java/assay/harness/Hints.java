package assay.harness;

import assay.files.Computes;
import assay.reference.FloatType;
import java.util.List;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToIntFunction;

/** What a target's code suggests trying. A wrong hint costs time, and never a verdict. */
public interface Hints {
  Hints NONE = new Hints() {};

  /**
   * How a call can be cut down to a few of its blocks.
   *
   * @param share the part of the whole call's work that a sample of so many blocks does
   * @param anyValues whether any x can then be judged, or only one of a few terms
   */
  record Sampling(IntToDoubleFunction share, boolean anyValues) {}

  /** Numbers in the code, near which shapes are worth trying. */
  default List<Long> landmarks() {
    return List.of();
  }

  /** Numbers that the code may compare an operand of this type with. */
  default List<Float> numbers(FloatType type) {
    return List.of();
  }

  /** Whether anything but y is known to last from one call to the next. */
  default boolean remembers() {
    return false;
  }

  /** Whether a call of one shape may leave something behind for a call of another. */
  default boolean keepsHostState() {
    return false;
  }

  /** Whether two calls may overlap on different streams. */
  default boolean mayOverlap() {
    return false;
  }

  /** Sums up how the host would start a call; empty if that cannot be told. */
  default String dispatch(Computes computes, Sizes sizes) {
    return "";
  }

  /** The signs of the target's own comparisons of sizes, for shapes near {@code near}. */
  default List<ToIntFunction<Sizes>> comparisons(Computes computes, Sizes near) {
    return List.of();
  }

  default Optional<Sampling> sampling(Computes computes, Sizes sizes) {
    return Optional.empty();
  }
}
