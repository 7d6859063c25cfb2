package assay.simulator.internal.time;

import org.jspecify.annotations.Nullable;

/**
 * A time in a block's life, with the chain of waits that leads to it. The chain is found with the
 * parameters' starting values, and is then priced with a device's own.
 */
final class Moment {
  static final Moment START = new Moment(null, Parameter.STEP_LATENCY, 0);

  final @Nullable Moment before;
  final Parameter wait;
  final double count;
  final double cycles;

  private Moment(@Nullable Moment before, Parameter wait, double count) {
    this.before = before;
    this.wait = wait;
    this.count = count;
    cycles =
        (before == null ? 0 : before.cycles)
            + (wait == Parameter.SPILL_LATENCY ? 0 : count * wait.start);
  }

  Moment after(Parameter next, double times) {
    if (times == 0) {
      return this;
    }
    return next == wait && before != null
        ? new Moment(before, wait, count + times)
        : new Moment(this, next, times);
  }

  Moment orLater(Moment other) {
    return other.cycles > cycles ? other : this;
  }
}
