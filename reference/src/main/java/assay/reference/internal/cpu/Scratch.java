package assay.reference.internal.cpu;

import assay.reference.CannotCheckException;
import assay.reference.Input;
import java.lang.reflect.Array;
import java.util.function.IntFunction;

/** An array for each thread, so that a warm call allocates none. */
final class Scratch<A> {
  /** A thread keeps up to this many elements for its next call. */
  private static final int MOST_KEPT = 1 << 22;

  private final IntFunction<A> arrays;
  private final ThreadLocal<A> kept;

  Scratch(IntFunction<A> arrays) {
    this.arrays = arrays;
    kept = ThreadLocal.withInitial(() -> arrays.apply(0));
  }

  /** The length of an array for x, if one can be that long. */
  static int lengthFor(Input input, long length) {
    if (length > Integer.MAX_VALUE / 2) {
      throw new CannotCheckException("x is too large for one call: " + input.x());
    }
    return (int) length;
  }

  /** It may be longer, and holds whatever its last use left. */
  A get(int length) {
    A array = kept.get();
    if (Array.getLength(array) < length) {
      array = arrays.apply(length);
      if (length <= MOST_KEPT) {
        kept.set(array);
      }
    }
    return array;
  }
}
