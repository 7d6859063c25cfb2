package assay.golden.fuzz;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** The time of a search, which starts when this is made. */
final class Clock {
  /** A case that a pass does not need is left out if it would take more than one part in this. */
  private static final int SHARES = 6;

  private final long start = System.nanoTime();
  private final Duration time;
  private final Duration overtime;

  Clock(Duration time, Duration overtime) {
    this.time = time;
    this.overtime = overtime;
  }

  private Duration left() {
    return time.minusNanos(System.nanoTime() - start);
  }

  /** {@code unfinished} tells whether there is work that a verdict needs, and so gets overtime. */
  boolean isUp(BooleanSupplier unfinished) {
    Duration left = left();
    return !left.isPositive() && !(left.plus(overtime).isPositive() && unfinished.getAsBoolean());
  }

  boolean isOvertimeUp() {
    return isUp(() -> true);
  }

  /** Whether the last third has begun. */
  boolean isLate() {
    return left().multipliedBy(3).compareTo(time) < 0;
  }

  boolean affords(Duration length) {
    return length.compareTo(time.dividedBy(SHARES)) <= 0;
  }

  boolean isHalf(Duration length) {
    return length.compareTo(time.dividedBy(2)) >= 0;
  }
}
