package assay.simulator.internal.race;

import java.util.Arrays;

/** A clock for each {@link View}. Immutable. */
@SuppressWarnings("EnumOrdinal") // Joins are frequent, and an EnumMap would cost each of them.
final class Views {
  private static final View[] ALL = View.values();
  static final Views NONE = new Views(empty());

  private final Clock[] clocks;

  private Views(Clock[] clocks) {
    this.clocks = clocks;
  }

  static Views of(View view, Clock clock) {
    Clock[] clocks = empty();
    clocks[view.ordinal()] = clock;
    return new Views(clocks);
  }

  Clock get(View view) {
    return clocks[view.ordinal()];
  }

  Views join(Views other) {
    if (this == NONE || other == NONE || this == other) {
      return this == NONE ? other : this;
    }
    var joined = new Clock[ALL.length];
    for (int i = 0; i < joined.length; i++) {
      joined[i] = clocks[i].join(other.clocks[i]);
    }
    return Arrays.equals(joined, clocks)
        ? this
        : Arrays.equals(joined, other.clocks) ? other : new Views(joined);
  }

  /** What holds for another block too. */
  Views abroad() {
    Views kept = NONE;
    for (View view : ALL) {
      kept = view.isLocal() || get(view) == Clock.NONE ? kept : kept.join(of(view, get(view)));
    }
    return kept;
  }

  private static Clock[] empty() {
    var clocks = new Clock[ALL.length];
    Arrays.fill(clocks, Clock.NONE);
    return clocks;
  }
}
