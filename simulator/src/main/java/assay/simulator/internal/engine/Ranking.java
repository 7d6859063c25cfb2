package assay.simulator.internal.engine;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/**
 * Orders a function's segments so that each follows its predecessors and the exits of a loop follow
 * its whole body. Lanes then meet again as early as they can, however the compiler laid out the
 * text.
 */
final class Ranking {
  private record Visit(Segment segment, Iterator<Segment> successors) {}

  private final Map<Segment, List<Segment>> predecessors = new HashMap<>();
  private final Map<Segment, List<Segment>> latches = new LinkedHashMap<>();
  private final Map<Segment, List<Segment>> exits = new HashMap<>();

  private Ranking() {}

  /** Ranks the segments that can be reached from {@code entry}, and returns them in that order. */
  static List<Segment> rank(Segment entry) {
    var ranking = new Ranking();
    ranking.findLoops(ranking.reversePostorder(entry));
    return ranking.reversePostorder(entry);
  }

  private void findLoops(List<Segment> order) {
    for (Segment segment : order) {
      for (Segment successor : segment.successors()) {
        add(predecessors, successor, segment);
        if (successor.rank <= segment.rank) {
          successor.loopHead = true;
          add(latches, successor, segment);
        }
      }
    }
    for (Map.Entry<Segment, List<Segment>> loop : latches.entrySet()) {
      Segment head = loop.getKey();
      var body = new LinkedHashSet<>(List.of(head));
      var pending = new ArrayDeque<>(loop.getValue());
      while (!pending.isEmpty()) {
        Segment segment = pending.pop();
        if (segment.rank > head.rank && body.add(segment)) {
          pending.addAll(predecessors.getOrDefault(segment, List.of()));
        }
      }
      for (Segment segment : body) {
        for (Segment successor : segment.successors()) {
          if (!body.contains(successor)) {
            add(exits, head, successor);
          }
        }
      }
    }
  }

  private List<Segment> reversePostorder(Segment entry) {
    var finished = new ArrayList<Segment>();
    var seen = new HashSet<>(List.of(entry));
    var stack = new ArrayDeque<>(List.of(visit(entry)));
    while (!stack.isEmpty()) {
      Iterator<Segment> successors = stack.element().successors;
      if (!successors.hasNext()) {
        finished.add(stack.pop().segment);
      } else {
        Segment next = successors.next();
        if (seen.add(next)) {
          stack.push(visit(next));
        }
      }
    }
    Collections.reverse(finished);
    for (int i = 0; i < finished.size(); i++) {
      finished.get(i).rank = i;
    }
    return finished;
  }

  /** What is visited first finishes first and so comes last: a loop's exits. */
  private Visit visit(Segment segment) {
    var successors = new ArrayList<>(exits.getOrDefault(segment, List.of()));
    successors.addAll(segment.successors());
    return new Visit(segment, successors.iterator());
  }

  private static void add(Map<Segment, List<Segment>> map, Segment key, Segment value) {
    List<Segment> values = map.get(key);
    if (values == null) {
      values = new ArrayList<>();
      map.put(key, values);
    }
    values.add(value);
  }
}
