package assay.runtime.internal.order;

import assay.reference.device.Touched;
import java.util.List;
import java.util.Optional;

/**
 * What one piece of work did to one allocation, in one way.
 *
 * @param spans ascending and disjoint
 */
public record Use(Work work, Touched.Way way, List<Touched> spans) {
  public boolean writes() {
    return way != Touched.Way.READ;
  }

  /** Atomics of two launches combine as those of one do. */
  boolean conflictsWith(Touched.Way other) {
    return way != other || way == Touched.Way.WEAK_WRITE;
  }

  /** The first span that overlaps a range. */
  public Optional<Touched> overlap(long address, long bytes) {
    int low = 0;
    for (int high = spans.size(); low < high; ) {
      int middle = (low + high) >>> 1;
      if (spans.get(middle).address() + spans.get(middle).bytes() <= address) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low < spans.size() && spans.get(low).address() < address + bytes
        ? Optional.of(spans.get(low))
        : Optional.empty();
  }
}
