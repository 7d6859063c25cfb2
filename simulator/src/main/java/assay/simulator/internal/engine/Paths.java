package assay.simulator.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The divergent lanes of a warp that could run but are not running. */
final class Paths {
  /** Lanes that are at the start of one segment in one call. */
  static final class Path {
    final Frame frame;
    final Segment segment;
    int lanes;

    Path(Frame frame, Segment segment, int lanes) {
      this.frame = frame;
      this.segment = segment;
      this.lanes = lanes;
    }
  }

  /** The one to run next is last. */
  private final List<Path> ready = new ArrayList<>();

  /** Paths that are spinning, and have given way until the warp's next turn. */
  private final List<Path> deferred = new ArrayList<>();

  boolean hasReady() {
    return !ready.isEmpty();
  }

  boolean isEmpty() {
    return ready.isEmpty() && deferred.isEmpty();
  }

  void add(Frame frame, Segment segment, int lanes) {
    for (Path path : ready) {
      if (path.frame == frame && path.segment == segment) {
        path.lanes |= lanes;
        return;
      }
    }
    int place = ready.size();
    while (place > 0 && !precedes(frame, segment, ready.get(place - 1))) {
      place--;
    }
    ready.add(place, new Path(frame, segment, lanes));
  }

  /** Whether lanes at this place should go on before all the ready ones, without joining any. */
  boolean goesFirst(Frame frame, Segment segment) {
    return ready.isEmpty() || precedes(frame, segment, ready.getLast());
  }

  Path take() {
    return ready.removeLast();
  }

  void defer(Frame frame, Segment segment, int lanes) {
    deferred.add(new Path(frame, segment, lanes));
  }

  void resumeDeferred() {
    while (!deferred.isEmpty()) {
      Path path = deferred.removeLast();
      add(path.frame, path.segment, path.lanes);
    }
  }

  List<Path> all() {
    var all = new ArrayList<>(deferred);
    all.addAll(ready.reversed());
    return all;
  }

  /** Compares two places by their ranks in the innermost call that they share. */
  private static boolean precedes(Frame frame, Segment segment, Path other) {
    Frame mine = frame;
    Frame theirs = other.frame;
    int myRank = segment.rank;
    int theirRank = other.segment.rank;
    while (mine != theirs) {
      if (mine.depth >= theirs.depth) {
        myRank = mine.callRank();
        mine = Objects.requireNonNull(mine.caller);
      } else {
        theirRank = theirs.callRank();
        theirs = Objects.requireNonNull(theirs.caller);
      }
    }
    return myRank < theirRank || (myRank == theirRank && frame.depth < other.frame.depth);
  }
}
