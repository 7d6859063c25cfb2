package assay.cli.report;

import static assay.cli.report.Html.Tag.DIV;
import static assay.cli.report.Html.Tag.FIGURE;
import static assay.cli.report.Html.Tag.G;
import static assay.cli.report.Html.Tag.H3;
import static assay.cli.report.Html.all;

import assay.golden.fuzz.Failure;
import assay.golden.fuzz.WrongOutputs;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.stream.IntStream;

/** A picture of y in a failing case. In a large y, a cell stands for a block of outputs. */
final class OutputMap {
  private static final int MAX_COLUMNS = 128;
  private static final int MAX_ROWS = 32;
  private static final int MAX_HEIGHT = 224;
  private static final int CELL = 28;
  private static final int FEW_COLUMNS = 24;
  private static final int MAX_LABELS = 6;
  private static final int MAX_RULED = 64;

  /** One side of the picture. */
  private record Side(int size, int step, int cells) {
    static Side of(int size, int maxCells) {
      int step = Integer.highestOneBit(2 * Math.ceilDiv(size, maxCells) - 1);
      return new Side(size, step, Math.ceilDiv(size, step));
    }

    double at(double cell) {
      return cell / cells;
    }

    /** Cells a power of two apart, and the last. */
    IntStream labelled() {
      int stride = Integer.highestOneBit(2 * Math.ceilDiv(cells, MAX_LABELS) - 1);
      return IntStream.range(0, cells)
          .filter(
              cell -> cell == cells - 1 || (cell % stride == 0 && cell + 0.7 * stride < cells - 1));
    }

    String label(int cell) {
      return Integer.toString(cell == cells - 1 ? size - 1 : cell * step);
    }

    IntStream rules() {
      return IntStream.range(1, cells <= MAX_RULED ? cells : 0);
    }
  }

  private final Failure failure;
  private final WrongOutputs wrong;
  private final Side across;
  private final Side down;

  OutputMap(Failure failure, WrongOutputs wrong) {
    this.failure = failure;
    this.wrong = wrong;
    across = Side.of(failure.n(), MAX_COLUMNS);
    down = Side.of(failure.pairs() * failure.m(), MAX_ROWS);
  }

  Html draw() {
    String bad = failure.kind().equals("unwritten-output") ? "never written" : "wrong";
    String rest = wrong.sampled() ? "right, or not run" : bad.equals("wrong") ? "right" : "written";
    String restStyle = wrong.sampled() || !bad.equals("wrong") ? "track" : "right";
    long count = wrong.runs().stream().mapToLong(WrongOutputs.Run::length).sum();
    long others = (long) across.size * down.size - count;
    Html picture =
        Plot.framed(
            "The outputs that are " + bad,
            Math.min(CELL * down.cells, MAX_HEIGHT),
            "column n",
            failure.pairs() == 1 ? "row m" : "row b × " + failure.m() + " + m",
            Svg.box(0, 0, 1, 1).as(restStyle),
            G.of(wrongCells()).as("fail cells"),
            G.of(
                    all(across.rules().mapToObj(i -> Svg.line(across.at(i), 0, across.at(i), 1))),
                    all(down.rules().mapToObj(i -> Svg.line(0, down.at(i), 1, down.at(i)))))
                .as("rules"),
            all(
                across
                    .labelled()
                    .mapToObj(
                        i ->
                            Svg.label(across.label(i), across.at(i + 0.5), 1, 0, 16).as("middle"))),
            all(
                down.labelled()
                    .mapToObj(
                        i -> Svg.label(down.label(i), 0, down.at(i + 0.5), -6, 4).as("end"))));
    Html sample = Svg.box(0.15, 0.15, 0.7, 0.7);
    return FIGURE
        .of(
            H3.of("Map of y"),
            DIV.of(picture)
                .as(across.cells <= 4 ? "tiny" : across.cells <= FEW_COLUMNS ? "small" : ""),
            Svg.legend(
                Svg.key(sample, "fail", Wording.count(count, "output") + " " + bad),
                others == 0
                    ? Html.NOTHING
                    : Svg.key(sample, restStyle, Wording.number(others) + " " + rest)),
            across.step == 1 && down.step == 1
                ? Html.NOTHING
                : Parts.note(
                    "A cell is %s by %s, and is marked if any of them is %s."
                        .formatted(
                            Wording.count(down.step, "row"),
                            Wording.count(across.step, "column"),
                            bad)))
        .as("map");
  }

  private Html wrongCells() {
    var rows = IntStream.range(0, down.cells).mapToObj(_ -> new BitSet()).toList();
    for (WrongOutputs.Run run : wrong.runs()) {
      int last = run.column() + run.length() - 1;
      rows.get(run.row() / down.step).set(run.column() / across.step, last / across.step + 1);
    }
    var boxes = new ArrayList<Html>();
    for (int row = 0; row < down.cells; row++) {
      BitSet cells = rows.get(row);
      for (int from = cells.nextSetBit(0); from >= 0; ) {
        int to = cells.nextClearBit(from);
        boxes.add(Svg.box(across.at(from), down.at(row), across.at(to - from), down.at(1)));
        from = cells.nextSetBit(to);
      }
    }
    return all(boxes);
  }
}
