package assay.golden.internal.harness;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.fuzz.Coverage;
import assay.golden.internal.generate.Sizes;
import assay.golden.internal.result.FuzzResult;
import assay.golden.internal.result.KernelCode;
import assay.reference.FloatType;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToIntFunction;

/** An implementation under test. */
public interface Target extends AutoCloseable {
  /** Runs cases, on one thread at a time. A case's outcome does not depend on earlier cases. */
  interface Session extends AutoCloseable {
    Outcome run(Trial trial, Allowance allowance);

    /**
     * Whether a case would reach a kernel that is not among {@code paths}, told without running it.
     */
    default boolean reachesNew(Trial trial, BitSet paths) {
      return true;
    }

    @Override
    void close();
  }

  /**
   * How a call can be cut down to a few of its blocks.
   *
   * @param share the part of the whole call's work that a sample of so many blocks does
   * @param anyValues whether any x can then be judged, or only one of a few terms
   */
  record Sampling(IntToDoubleFunction share, boolean anyValues) {}

  String name();

  Claim claim();

  Session open();

  /** A first guess at the work of one multiply-add. */
  double workPerTerm();

  /** Whether several sessions may be open at once. */
  default boolean isParallel() {
    return false;
  }

  /** Whether alpha and beta may differ from 1. */
  default boolean scales() {
    return false;
  }

  /** Whether a refused case leaves a part of the claim unchecked, rather than narrowing it. */
  default boolean mustAccept() {
    return false;
  }

  /** Whether its claim is a guess at what it supports, so that refusing a format is no gap. */
  default boolean claimsEverything() {
    return false;
  }

  /** Whether it keeps to an {@link Allowance}, so that every case ends. */
  default boolean countsSteps() {
    return false;
  }

  /** The names of the kernels that it launches. */
  default List<String> entries() {
    return List.of();
  }

  /** What the cases so far could not check, whatever their shapes. */
  default List<String> unchecked() {
    return List.of();
  }

  /** Whether a part that no case reaches fails the run. */
  default boolean mustCover() {
    return false;
  }

  /** Numbers in the target's code, near which shapes are worth trying. */
  default List<Long> landmarks() {
    return List.of();
  }

  /** Numbers that the target's code may compare an operand of this type with. */
  default List<Float> numbers(FloatType type) {
    return List.of();
  }

  /** Whether anything but y is known to last from one call to the next. */
  default boolean remembers() {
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

  default List<KernelCode> code() {
    return List.of();
  }

  /** Describes the parts of the target that are not among {@code paths}. */
  default Coverage coverage(BitSet paths) {
    return FuzzResult.NO_COVERAGE;
  }

  @Override
  default void close() {}
}
