package assay.cli.report;

import static assay.cli.report.Html.Tag.DIV;
import static assay.cli.report.Html.Tag.G;
import static assay.cli.report.Html.all;

import java.util.ArrayList;
import java.util.List;

/** A chart of horizontal bars, which stays readable on a narrow screen. */
final class Bars {
  private static final int ROW_HEIGHT = 22;

  /** So that one output in a million still shows. */
  private static final double LEAST_LENGTH = 0.006;

  private Bars() {}

  /** {@code figure} is the value in words. */
  record Bar(String name, double value, String figure, String style) {}

  static Html of(String description, List<Bar> bars) {
    double largest = bars.stream().mapToDouble(Bar::value).max().orElse(1);
    double step = 1.0 / bars.size();
    var parts = new ArrayList<Html>();
    for (int i = 0; i < bars.size(); i++) {
      Bar bar = bars.get(i);
      double length = bar.value == 0 ? 0 : Math.max(bar.value / largest, LEAST_LENGTH);
      double middle = (i + 0.5) * step;
      parts.add(
          G.of(
                  Svg.label(bar.name, 0, middle, -8, 4).as("end"),
                  Svg.box(0, (i + 0.12) * step, length, 0.76 * step),
                  Svg.label(bar.figure, length, middle, 6, 4))
              .as(bar.style));
    }
    parts.add(G.of(Svg.line(0, 0, 0, 1)).as("grid"));
    return DIV.of(Svg.picture(description, ROW_HEIGHT * bars.size(), all(parts))).as("bars");
  }
}
