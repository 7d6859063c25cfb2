package assay.cli.report;

import static assay.cli.report.Html.Tag.DIV;
import static assay.cli.report.Html.Tag.G;
import static assay.cli.report.Html.Tag.H2;
import static assay.cli.report.Html.all;

import assay.golden.fuzz.Failure;
import assay.golden.fuzz.TriedShape;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/** The shapes that the fuzzer tried, as N and M against K. */
record ShapeChart(List<TriedShape> shapes, List<Failure> failures) {
  private static final int HEIGHT = 200;

  /** A cell of a grid this fine gets one mark of each kind, so that their number has a limit. */
  private static final double CELLS = 90;

  private record Cell(long x, long y) {}

  Html draw() {
    if (shapes.isEmpty()) {
      return Html.NOTHING;
    }
    return all(
        H2.of("Shapes tried"),
        DIV.of(plot("N", TriedShape::n, Failure::n), plot("M", TriedShape::m, Failure::m))
            .as("pair"),
        Svg.legend(
            key(ShapeChart::passed, Svg.Mark.DOT, "pass", " passed"),
            key(ShapeChart::failed, Svg.Mark.CROSS, "fail stroke", " failed at least once"),
            key(ShapeChart::unchecked, Svg.Mark.TRIANGLE, "unsupported", " not checked"),
            failures.isEmpty()
                ? Html.NOTHING
                : Svg.key(Svg.Mark.RING, "ink stroke", "the shrunk case")),
        failures.isEmpty()
            ? Html.NOTHING
            : Parts.note("These include the cases that were run to shrink and explain a failure."),
        Parts.folded("The shapes as a table, failing ones first", table()));
  }

  private static boolean failed(TriedShape shape) {
    return shape.failed() > 0;
  }

  private static boolean passed(TriedShape shape) {
    return !failed(shape) && shape.passed() > 0;
  }

  private static boolean unchecked(TriedShape shape) {
    return !failed(shape) && !passed(shape);
  }

  private Html key(Predicate<TriedShape> kind, Svg.Mark mark, String style, String meaning) {
    long count = shapes.stream().filter(kind).count();
    return count == 0
        ? Html.NOTHING
        : Svg.key(mark, style, Wording.count(count, "shape") + meaning);
  }

  private Html plot(String name, ToIntFunction<TriedShape> size, ToIntFunction<Failure> shrunk) {
    var plot =
        new Plot(
            Plot.Axis.ofSizes("K", shapes.stream().mapToDouble(TriedShape::k)),
            Plot.Axis.ofSizes(name, shapes.stream().mapToDouble(size::applyAsInt)));
    Html rings =
        all(
            failures.stream()
                .map(each -> Svg.Mark.RING.at(plot.x(each.k()), plot.y(shrunk.applyAsInt(each)))));
    return plot.draw(
        "The shapes tried, as " + name + " against K",
        HEIGHT,
        marks(plot, size, ShapeChart::unchecked, Svg.Mark.TRIANGLE).as("unsupported faint"),
        marks(plot, size, ShapeChart::passed, Svg.Mark.DOT).as("pass faint"),
        marks(plot, size, ShapeChart::failed, Svg.Mark.CROSS).as("fail stroke"),
        G.of(rings).as("ink stroke"));
  }

  private Html.Element marks(
      Plot plot, ToIntFunction<TriedShape> size, Predicate<TriedShape> kind, Svg.Mark mark) {
    var spots = new LinkedHashMap<Cell, Html>();
    for (TriedShape shape : shapes.stream().filter(kind).toList()) {
      double x = plot.x(shape.k());
      double y = plot.y(size.applyAsInt(shape));
      spots.computeIfAbsent(
          new Cell(Math.round(x * CELLS), Math.round(y * CELLS)), _ -> mark.at(x, y));
    }
    return G.of(all(spots.values().stream()));
  }

  private Html table() {
    Comparator<TriedShape> order =
        Comparator.comparing((TriedShape shape) -> !failed(shape))
            .thenComparingInt(TriedShape::m)
            .thenComparingInt(TriedShape::k)
            .thenComparingInt(TriedShape::n);
    return new Table<TriedShape>()
        .figure("M", shape -> Integer.toString(shape.m()))
        .figure("K", shape -> Integer.toString(shape.k()))
        .figure("N", shape -> Integer.toString(shape.n()))
        .figure("Cases failed", shape -> Wording.number(shape.failed()))
        .figure("Passed", shape -> Wording.number(shape.passed()))
        .figure("Not checked", shape -> Wording.number(shape.unchecked()))
        .of(shapes.stream().sorted(order).toList(), 50);
  }
}
