package assay.cli.report;

import static assay.cli.report.Html.Tag.B;
import static assay.cli.report.Html.Tag.CODE;
import static assay.cli.report.Html.Tag.DIV;
import static assay.cli.report.Html.Tag.FIGCAPTION;
import static assay.cli.report.Html.Tag.FIGURE;
import static assay.cli.report.Html.Tag.SPAN;
import static assay.cli.report.Html.all;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** A document with its faulting lines, and those that never ran. The rest is folded away. */
final class Listing {
  private static final int AROUND_FAULT = 4;
  private static final int AROUND_MISSED = 2;
  private static final int LONGEST_LINE = 240;
  private static final int SHORTEST_FOLD = 4;

  /** Between them, these keep a page small whatever the length of the PTX. */
  private static final int MAX_OPEN_LINES = 400;

  private static final int MAX_FOLDED_LINES = 4000;

  final Document document;
  private final BitSet reached = new BitSet();
  private final BitSet missed = new BitSet();
  private final Map<Integer, Set<String>> faults = new TreeMap<>();

  Listing(Document document) {
    this.document = document;
  }

  void reached(int line) {
    reached.set(line);
  }

  void missed(int line) {
    missed.set(line);
  }

  void fault(int line, String action) {
    faults.computeIfAbsent(line, _ -> new LinkedHashSet<>()).add(action);
  }

  /** Only the lines around the faults. */
  Html excerpt() {
    BitSet open = aroundFaults();
    var parts = new ArrayList<Html>();
    for (int from = open.nextSetBit(0);
        from >= 0;
        from = open.nextSetBit(open.nextClearBit(from))) {
      if (!parts.isEmpty()) {
        parts.add(DIV.of("⋯").as("gap"));
      }
      parts.add(rows(from, open.nextClearBit(from)));
    }
    return frame("", parts);
  }

  /** The whole document, open at the faults and where each stretch that never ran begins. */
  Html whole() {
    BitSet open = aroundFaults();
    int previous = -1;
    for (int line = missed.nextSetBit(0);
        line >= 0 && open.cardinality() < MAX_OPEN_LINES;
        line = missed.nextSetBit(line + 1)) {
      if (document.isSource() || previous < 0 || reached.previousSetBit(line) > previous) {
        openAround(open, line, AROUND_MISSED);
      }
      previous = line;
    }
    var parts = new ArrayList<Html>();
    int end = document.lines().size() + 1;
    int room = MAX_FOLDED_LINES;
    for (int from = 1; from < end; ) {
      int next = open.get(from) ? open.nextClearBit(from) : open.nextSetBit(from);
      int to = next < 0 ? end : next;
      if (open.get(from) || to - from < SHORTEST_FOLD) {
        parts.add(rows(from, to));
      } else if (to - from <= room) {
        room -= to - from;
        parts.add(Parts.folded(describe(from, to), rows(from, to)));
      } else {
        parts.add(DIV.of(describe(from, to) + "; too many to show").as("gap"));
      }
      from = to;
    }
    long never = neverRun(1, end);
    long partly = missed.cardinality() - never;
    return frame(
        missed.isEmpty()
            ? "every instruction of the kernel ran"
            : Wording.count(never, "line")
                + " never executed"
                + (partly == 0 ? "" : ", " + Wording.number(partly) + " only in part"),
        parts);
  }

  private Html frame(String remark, List<Html> parts) {
    return FIGURE
        .of(
            FIGCAPTION.of(Parts.name(document.title()), SPAN.of(" " + remark).as("note")),
            all(parts))
        .as("listing");
  }

  private String describe(int from, int to) {
    long never = neverRun(from, to);
    return "lines "
        + from
        + " to "
        + (to - 1)
        + (never == 0 ? "" : ", of which " + Wording.number(never) + " never executed");
  }

  private long neverRun(int from, int to) {
    return IntStream.range(from, to).filter(line -> missed.get(line) && !reached.get(line)).count();
  }

  private BitSet aroundFaults() {
    var open = new BitSet();
    faults.keySet().forEach(line -> openAround(open, line, AROUND_FAULT));
    return open;
  }

  private void openAround(BitSet open, int line, int context) {
    int end = document.lines().size() + 1;
    open.set(Math.clamp(line - context, 1, end), Math.clamp(line + context + 1, 1, end));
  }

  private Html rows(int from, int to) {
    return all(IntStream.range(from, to).mapToObj(this::row));
  }

  private Html row(int line) {
    Set<String> actions = faults.get(line);
    String style = "";
    String remark = "";
    if (actions != null) {
      style = "fault";
      remark = "fault: " + String.join(", ", actions);
    } else if (missed.get(line)) {
      style = reached.get(line) ? "partly" : "missed";
      remark = reached.get(line) ? "partly executed" : "never executed";
    }
    return DIV.of(
            SPAN.of(Integer.toString(line)),
            CODE.of(Wording.cut(document.line(line), LONGEST_LINE)),
            remark.isEmpty() ? Html.NOTHING : B.of(remark))
        .as("row " + style);
  }
}
