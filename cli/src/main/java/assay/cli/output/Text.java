package assay.cli.output;

import assay.golden.Verdict;
import assay.reference.Signature;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Wording and layout that the commands share. */
public final class Text {
  private static final int WIDEST_NAME = 56;

  private Text() {}

  public static String shape(Signature signature) {
    String stack = signature.matrices() == 1 ? "" : signature.matrices() + " x ";
    return stack + "K=" + signature.k() + " N=" + signature.n();
  }

  public static String format(Signature signature) {
    return signature.format().weightType().equals(Optional.of(signature.type()))
        ? signature.format().toString()
        : signature.format() + ", " + signature.type() + " x";
  }

  public static String share(double share) {
    if (Double.isInfinite(share)) {
      return "outside any bound";
    }
    return String.format(Locale.ROOT, share < 1000 ? "%.3f of bound" : "%.2e of bound", share);
  }

  public static String label(Verdict verdict) {
    return switch (verdict) {
      case PASS -> "pass";
      case FAIL -> "FAIL";
      case UNSUPPORTED -> "not checked";
    };
  }

  public static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  /** The width of a column that holds these texts; one that is very long overflows it. */
  public static int width(Stream<String> texts) {
    return texts.mapToInt(String::length).filter(length -> length <= WIDEST_NAME).max().orElse(0);
  }

  public static String pad(String text, int width) {
    return text + " ".repeat(Math.max(width - text.length(), 0));
  }
}
