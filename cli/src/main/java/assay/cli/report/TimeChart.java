package assay.cli.report;

import static assay.cli.report.Html.Tag.G;
import static assay.cli.report.Html.all;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.stream.Stream;

/**
 * Draws one product's times: lines against M, or bars if there is only one M.
 *
 * @param kernels those of the whole page, so that each keeps its colour from chart to chart
 */
record TimeChart(Curves curves, List<String> kernels, String unit) {
  static final String FLOOR = "read floor";
  static final String CUBLAS = "cuBLAS, dense";

  private static final int HEIGHT = 220;
  private static final int COLOURS = 5;
  private static final List<Svg.Mark> MARKS =
      List.of(Svg.Mark.DOT, Svg.Mark.SQUARE, Svg.Mark.TRIANGLE, Svg.Mark.DIAMOND);

  private record Series(
      String name, NavigableMap<Integer, Double> times, Svg.Mark mark, String style) {}

  Html draw() {
    return curves.picks.size() == 1 ? bars() : lines();
  }

  private List<Series> series() {
    var all = new ArrayList<Series>();
    curves.paths.forEach(
        (kernel, times) -> {
          int index = kernels.indexOf(kernel);
          all.add(
              new Series(
                  Wording.cut(kernel, 40),
                  times,
                  MARKS.get(index % MARKS.size()),
                  "series" + index % COLOURS));
        });
    all.add(new Series(CUBLAS, curves.cublas, Svg.Mark.CROSS, "ink stroke"));
    all.add(new Series(FLOOR, curves.floor, Svg.Mark.DASH, "floor stroke"));
    return all.stream().filter(each -> !each.times.isEmpty()).toList();
  }

  private Html bars() {
    List<Bars.Bar> bars =
        series().stream()
            .map(
                each -> {
                  double time = each.times.firstEntry().getValue();
                  return new Bars.Bar(
                      each.name, time, Wording.time(time), each.style.replace(" stroke", ""));
                })
            .toList();
    String what = "At M = " + curves.picks.firstKey() + ", in " + unit;
    return all(Parts.note(what), Bars.of(what, bars));
  }

  private Html lines() {
    List<Series> series = series();
    var plot =
        new Plot(
            Plot.Axis.ofSizes("M", curves.picks.keySet().stream().mapToDouble(rows -> rows)),
            Plot.Axis.ofTimes(
                unit,
                series.stream()
                    .flatMap(each -> each.times.values().stream())
                    .mapToDouble(time -> time)));
    boolean choice =
        curves.picks.keySet().stream().anyMatch(rows -> curves.kernelsAt(rows).size() > 1);
    Stream<Html> rings =
        curves.picks.entrySet().stream()
            .filter(_ -> choice)
            .map(
                pick ->
                    Svg.Mark.RING.at(
                        plot.x(pick.getKey()), plot.y(pick.getValue().microseconds())));
    return all(
        plot.draw(
            "Time against M for " + curves.title,
            HEIGHT,
            all(curves.crossovers().stream().map(each -> crossover(plot, each))),
            all(series.reversed().stream().map(each -> line(plot, each))),
            G.of(all(rings)).as("ink stroke")),
        Svg.legend(
            all(series.stream().map(each -> Svg.key(each.mark, each.style, each.name))),
            choice ? Svg.key(Svg.Mark.RING, "ink stroke", "picked by dispatch") : Html.NOTHING));
  }

  private static Html line(Plot plot, Series series) {
    var parts = new ArrayList<Html>();
    series.times.forEach(
        (rows, time) -> {
          Map.Entry<Integer, Double> next = series.times.higherEntry(rows);
          if (next != null) {
            parts.add(
                Svg.line(
                    plot.x(rows), plot.y(time), plot.x(next.getKey()), plot.y(next.getValue())));
          }
          if (series.mark != Svg.Mark.DASH) {
            parts.add(series.mark.at(plot.x(rows), plot.y(time)));
          }
        });
    return G.of(all(parts)).as("curve " + series.style);
  }

  private static Html crossover(Plot plot, Curves.Crossover crossover) {
    double x = plot.x(crossover.rows());
    return G.of(
            Svg.line(x, 0, x, 1),
            Svg.label("crossover", x, 0, 0, -4).as(x > 0.9 ? "end" : x < 0.3 ? "" : "middle"))
        .as("crossover");
  }
}
