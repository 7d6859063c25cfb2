package assay.cli.report;

import static assay.cli.report.Html.Attribute.ARIA_LABEL;
import static assay.cli.report.Html.Attribute.CX;
import static assay.cli.report.Html.Attribute.CY;
import static assay.cli.report.Html.Attribute.D;
import static assay.cli.report.Html.Attribute.DX;
import static assay.cli.report.Html.Attribute.DY;
import static assay.cli.report.Html.Attribute.HEIGHT;
import static assay.cli.report.Html.Attribute.R;
import static assay.cli.report.Html.Attribute.ROLE;
import static assay.cli.report.Html.Attribute.WIDTH;
import static assay.cli.report.Html.Attribute.X;
import static assay.cli.report.Html.Attribute.X1;
import static assay.cli.report.Html.Attribute.X2;
import static assay.cli.report.Html.Attribute.Y;
import static assay.cli.report.Html.Attribute.Y1;
import static assay.cli.report.Html.Attribute.Y2;
import static assay.cli.report.Html.Tag.CIRCLE;
import static assay.cli.report.Html.Tag.G;
import static assay.cli.report.Html.Tag.LI;
import static assay.cli.report.Html.Tag.LINE;
import static assay.cli.report.Html.Tag.PATH;
import static assay.cli.report.Html.Tag.RECT;
import static assay.cli.report.Html.Tag.SVG;
import static assay.cli.report.Html.Tag.TEXT;
import static assay.cli.report.Html.Tag.UL;
import static assay.cli.report.Html.text;

import java.util.Locale;

/**
 * Drawing. Places are fractions of the picture, from its top left, and marks and text have sizes in
 * pixels, so a chart fits any width without its labels shrinking.
 */
final class Svg {
  private Svg() {}

  /** The shapes of points, so that colour is never all that tells them apart. */
  enum Mark {
    DOT("M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0"),
    SQUARE("M-3.5-3.5h7v7h-7z"),
    TRIANGLE("M0-4.5l4.5 8h-9z"),
    DIAMOND("M0-5l5 5-5 5-5-5z"),
    CROSS("M-3.5-3.5l7 7m0-7l-7 7"),
    RING("M-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0"),
    DASH("M-9 0h18");

    private final String outline;

    Mark(String outline) {
      this.outline = outline;
    }

    Html.Element at(double x, double y) {
      return this == DOT
          ? CIRCLE.of().with(CX, percent(x)).with(CY, percent(y)).with(R, 3)
          : SVG.of(PATH.of().with(D, outline)).with(X, percent(x)).with(Y, percent(y));
    }
  }

  static Html.Element picture(String description, int height, Html... parts) {
    return SVG.of(parts)
        .with(WIDTH, "100%")
        .with(HEIGHT, height)
        .with(ROLE, "img")
        .with(ARIA_LABEL, description);
  }

  static Html.Element line(double x1, double y1, double x2, double y2) {
    return LINE.of()
        .with(X1, percent(x1))
        .with(Y1, percent(y1))
        .with(X2, percent(x2))
        .with(Y2, percent(y2));
  }

  static Html.Element box(double x, double y, double width, double height) {
    return RECT.of()
        .with(X, percent(x))
        .with(Y, percent(y))
        .with(WIDTH, percent(width))
        .with(HEIGHT, percent(height));
  }

  /** Text whose baseline is {@code dx} and {@code dy} pixels from a place. */
  static Html.Element label(String text, double x, double y, int dx, int dy) {
    return TEXT.of(text).with(X, percent(x)).with(Y, percent(y)).with(DX, dx).with(DY, dy);
  }

  /** An entry of a legend. */
  static Html key(Html sample, String style, String meaning) {
    return LI.of(SVG.of(G.of(sample).as(style)).with(WIDTH, 20).with(HEIGHT, 20), text(meaning));
  }

  static Html key(Mark mark, String style, String meaning) {
    return key(mark.at(0.5, 0.5), style, meaning);
  }

  static Html legend(Html... keys) {
    return UL.of(keys).as("legend");
  }

  private static String percent(double fraction) {
    return String.format(Locale.ROOT, "%.2f", 100 * fraction).replaceFirst("\\.?0+$", "") + "%";
  }
}
