package assay.simulator.internal.engine;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Instructions that a set of lanes executes from first to last. */
public final class Segment {
  final Op[] ops;
  final @Nullable Control end;

  /** The first instruction's index, under which the segment's executions are counted. */
  final int firstInstruction;

  final int length;

  /** Where the lanes go that do not branch. */
  public @Nullable Segment next;

  /** Where a branch may go. */
  public List<Segment> targets = List.of();

  /** The order in which divergent lanes run; the lowest rank goes first, so that they meet. */
  int rank;

  /** Whether a cycle passes through here. Only there does a warp give way to others. */
  boolean loopHead;

  public Segment(List<Op> ops, @Nullable Control end, int firstInstruction, int length) {
    this.ops = ops.toArray(new Op[0]);
    this.end = end;
    this.firstInstruction = firstInstruction;
    this.length = length;
  }

  List<Segment> successors() {
    var all = new ArrayList<>(targets);
    if (next != null) {
      all.add(next);
    }
    return all;
  }

  /** Whether control can get from the end of this segment to {@code other}. */
  boolean leadsTo(Segment other) {
    var seen = new HashSet<Segment>();
    var pending = new ArrayDeque<>(successors());
    while (!pending.isEmpty() && !seen.contains(other)) {
      Segment segment = pending.pop();
      if (seen.add(segment)) {
        pending.addAll(segment.successors());
      }
    }
    return seen.contains(other);
  }
}
