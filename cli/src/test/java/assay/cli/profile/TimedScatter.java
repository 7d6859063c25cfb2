package assay.cli.profile;

import assay.cli.profile.TimedScore.Point;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/** Estimated against measured time, as SVG with logarithmic axes. */
final class TimedScatter {
  private static final int SIDE = 440;
  private static final int LEFT = 60;
  private static final int TOP = 20;
  private static final double LEAST = 1;
  private static final double MOST = 3000;
  private static final double BAND = 0.15;
  private static final String OURS = "#0969da";
  private static final String THEIRS = "#bc4c00";

  private final StringBuilder svg = new StringBuilder();

  private TimedScatter() {}

  static String of(List<Point> points, Predicate<Point> ours, String device) {
    var plot = new TimedScatter();
    plot.add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 520 510' width='520'"
            + " font-family='sans-serif' font-size='13'>");
    plot.add("<rect width='520' height='510' fill='white'/>");
    plot.axes(device);
    for (Point point : points) {
      plot.mark(x(point.measured()), y(point.estimate().microseconds()), ours.test(point));
    }
    plot.mark(LEFT + 20, TOP + 20, true);
    plot.add("<text x='%d' y='%d'>Assay's kernels</text>", LEFT + 32, TOP + 24);
    plot.mark(LEFT + 20, TOP + 40, false);
    plot.add("<text x='%d' y='%d'>others' PTX</text>", LEFT + 32, TOP + 44);
    plot.add("<rect x='%d' y='%d' width='12' height='10' fill='#d0d7de'/>", LEFT + 14, TOP + 55);
    plot.add("<text x='%d' y='%d'>within 15%%</text></svg>", LEFT + 32, TOP + 64);
    return plot.svg.toString();
  }

  private void axes(String device) {
    for (int tick : new int[] {1, 3, 10, 30, 100, 300, 1000, 3000}) {
      add(
          "<path d='M%.1f %dv%dM%d %.1fh%d' stroke='#e6e6e6'/>",
          x(tick), TOP, SIDE, LEFT, y(tick), SIDE);
      add("<text x='%.1f' y='%d' text-anchor='middle'>%d</text>", x(tick), TOP + SIDE + 18, tick);
      add("<text x='%d' y='%.1f' text-anchor='end'>%d</text>", LEFT - 6, y(tick) + 4, tick);
    }
    add(
        "<path d='M%.1f %.1fL%.1f %.1fV%.1fL%.1f %.1fH%.1fZ' fill='#d0d7de'/>",
        x(LEAST),
        y(LEAST * (1 + BAND)),
        x(MOST),
        y(MOST * (1 + BAND)),
        y(MOST * (1 - BAND)),
        x(LEAST / (1 - BAND)),
        y(LEAST),
        x(LEAST));
    add(
        "<text x='%d' y='500' text-anchor='middle'>measured µs, %s</text>",
        LEFT + SIDE / 2, device);
    add(
        "<text transform='translate(16 %d) rotate(-90)' text-anchor='middle'>estimated µs</text>",
        TOP + SIDE / 2);
  }

  private void mark(double x, double y, boolean ours) {
    if (ours) {
      add("<circle cx='%.1f' cy='%.1f' r='3' fill='%s' opacity='.7'/>", x, y, OURS);
    } else {
      add(
          "<path d='M%.1f %.1fl6 6m0 -6l-6 6' stroke='%s' stroke-width='1.4'/>",
          x - 3, y - 3, THEIRS);
    }
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }

  private static double x(double microseconds) {
    return LEFT + SIDE * Math.log(microseconds / LEAST) / Math.log(MOST / LEAST);
  }

  private static double y(double microseconds) {
    return TOP + SIDE - (x(microseconds) - LEFT);
  }
}
