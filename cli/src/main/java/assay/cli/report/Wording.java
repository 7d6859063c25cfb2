package assay.cli.report;

import assay.golden.Verdict;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

/** Numbers and names as pages show them. */
final class Wording {
  private static final int LONGEST_NAME = 400;

  private Wording() {}

  static String label(Verdict verdict) {
    return switch (verdict) {
      case PASS -> "Pass";
      case FAIL -> "Fail";
      case UNSUPPORTED -> "Not checked";
    };
  }

  static String number(long value) {
    return String.format(Locale.ROOT, "%,d", value);
  }

  static String count(long value, String noun) {
    return number(value) + " " + noun + (value == 1 ? "" : "s");
  }

  /** Three significant digits of a finite number. */
  static String rounded(double value) {
    if (value != 0 && (value < 1e-4 || value >= 1e9)) {
      return String.format(Locale.ROOT, "%.2e", value);
    }
    BigDecimal digits = BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros();
    return value >= 1000 ? number(digits.longValue()) : digits.toPlainString();
  }

  static String time(double microseconds) {
    return rounded(microseconds) + "\u00a0µs";
  }

  /** One line, of a length that a page can hold. */
  static String name(String text) {
    return cut(text, LONGEST_NAME).replace("\n", "\\n");
  }

  static String cut(String text, int limit) {
    if (text.codePointCount(0, text.length()) <= limit) {
      return text;
    }
    return text.substring(0, text.offsetByCodePoints(0, limit)) + "… (cut short)";
  }
}
