package assay.cli.report;

import static assay.cli.report.Html.Tag.DIV;
import static assay.cli.report.Html.Tag.G;
import static assay.cli.report.Html.all;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.DoubleStream;

/** A chart's two logarithmic axes. */
record Plot(Axis across, Axis up) {
  /** An axis from {@code low} to {@code high}, which are positive. */
  record Axis(String title, double low, double high, List<Double> ticks) {
    private static final int MAX_TICKS = 6;
    private static final int MAX_SHORT_TICKS = 9;
    private static final double MARGIN = 0.04;

    /** For whole numbers, with ticks at powers of two. */
    static Axis ofSizes(String title, DoubleStream values) {
      DoubleSummaryStatistics range = values.summaryStatistics();
      int first = Math.getExponent(range.getMin());
      int last = Math.max(Math.getExponent(2 * range.getMax() - 1), first + 1);
      int step = Math.ceilDiv(last - first + 1, last < 9 ? MAX_SHORT_TICKS : MAX_TICKS);
      var ticks = new ArrayList<Double>();
      for (int power = first; power <= last; power += step) {
        ticks.add(Math.scalb(1.0, power));
      }
      return new Axis(title, Math.scalb(1.0, first), Math.scalb(1.0, last), ticks);
    }

    /** For measurements, with ticks at 1, 2 and 5 times a power of ten. */
    static Axis ofTimes(String title, DoubleStream values) {
      DoubleSummaryStatistics range = values.summaryStatistics();
      int first = 3 * (int) Math.floor(Math.log10(range.getMin()));
      while (rung(first + 1) <= range.getMin()) {
        first++;
      }
      int last = first + 1;
      while (rung(last) < range.getMax()) {
        last++;
      }
      var ticks = new ArrayList<Double>();
      for (int i = first; i <= last; i++) {
        if (last - first < MAX_SHORT_TICKS || i % 3 == 0) {
          ticks.add(rung(i));
        }
      }
      return new Axis(title, rung(first), rung(last), ticks);
    }

    private static double rung(int index) {
      return Math.pow(10, Math.floorDiv(index, 3)) * List.of(1, 2, 5).get(Math.floorMod(index, 3));
    }

    double fraction(double value) {
      return MARGIN + (1 - 2 * MARGIN) * Math.log(value / low) / Math.log(high / low);
    }
  }

  double x(double value) {
    return across.fraction(value);
  }

  double y(double value) {
    return 1 - up.fraction(value);
  }

  Html draw(String description, int height, Html... content) {
    var frame = new ArrayList<Html>();
    for (double tick : across.ticks) {
      frame.add(Svg.line(x(tick), 0, x(tick), 1));
      frame.add(Svg.label(name(tick), x(tick), 1, 0, 16).as("middle"));
    }
    for (double tick : up.ticks) {
      frame.add(Svg.line(0, y(tick), 1, y(tick)));
      frame.add(Svg.label(name(tick), 0, y(tick), -6, 4).as("end"));
    }
    return framed(
        description, height, across.title, up.title, G.of(all(frame)).as("grid"), all(content));
  }

  /** A picture with room around it for the labels of two axes. */
  static Html framed(String description, int height, String across, String up, Html... content) {
    Html titles =
        all(
            Svg.label(across, 0.5, 1, 0, 34).as("middle axis"),
            Svg.label(up, 0, 0, -50, -10).as("axis"));
    return DIV.of(Svg.picture(description, height, all(content), titles)).as("plot");
  }

  private static String name(double tick) {
    return tick < 1 ? Wording.rounded(tick) : Long.toString(Math.round(tick));
  }
}
