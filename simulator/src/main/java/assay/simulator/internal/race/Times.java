package assay.simulator.internal.race;

/**
 * An immutable time for each warp and lane of a block. A node's time holds for all below it, so a
 * barrier costs one node.
 */
final class Times {
  static final Times NONE = new Times(0, new Times[0]);

  private final long time;
  private final Times[] children;

  private Times(long time, Times[] children) {
    this.time = time;
    this.children = children;
  }

  static Times of(long time) {
    return new Times(time, NONE.children);
  }

  /** Holds {@code child} at each of {@code places}. */
  static Times at(int places, Times child) {
    var children = new Times[Integer.SIZE - Integer.numberOfLeadingZeros(places)];
    for (int i = 0; i < children.length; i++) {
      children[i] = (places >>> i & 1) == 0 ? NONE : child;
    }
    return new Times(0, children);
  }

  long time(int warp, int lane) {
    Times ofWarp = child(warp);
    return Math.max(time, Math.max(ofWarp.time, ofWarp.child(lane).time));
  }

  /** Whether no thread's time is earlier than the other's. */
  boolean covers(Times other) {
    for (int thread = 0; this != other && thread < Integer.SIZE * Integer.SIZE; thread++) {
      int warp = thread / Integer.SIZE;
      int lane = thread % Integer.SIZE;
      if (time(warp, lane) < other.time(warp, lane)) {
        return false;
      }
    }
    return true;
  }

  /** The later of each two times. Returns one of the two nodes where it can. */
  Times join(Times other) {
    if (this == other || other.isBefore(time)) {
      return this;
    }
    if (isBefore(other.time)) {
      return other;
    }
    var joined = new Times[Math.max(children.length, other.children.length)];
    boolean mine = time >= other.time;
    boolean theirs = other.time >= time;
    for (int i = 0; i < joined.length; i++) {
      Times one = child(i);
      Times two = other.child(i);
      joined[i] = one == two || two == NONE ? one : one == NONE ? two : one.join(two);
      mine &= joined[i] == one;
      theirs &= joined[i] == two;
    }
    return mine ? this : theirs ? other : new Times(Math.max(time, other.time), joined);
  }

  private boolean isBefore(long bound) {
    return children.length == 0 && time <= bound;
  }

  private Times child(int index) {
    return index < children.length ? children[index] : NONE;
  }
}
