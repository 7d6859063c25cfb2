package assay.cli.output;

import java.io.PrintWriter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Results on stdout; progress and diagnostics on stderr. No control character gets through. */
public final class Terminal {
  private static final Pattern WITHIN_A_LINE = Pattern.compile("[^\\n\\t]+");
  private static final int BAR_WIDTH = 24;
  private static final int LABEL_WIDTH = 40;
  private static final String CLEAR_LINE = "\r\033[K";

  private final PrintWriter out;
  private final PrintWriter err;
  private final boolean interactive;
  private boolean barShown;

  public Terminal(PrintWriter out, PrintWriter err, boolean interactive) {
    this.out = out;
    this.err = err;
    this.interactive = interactive;
  }

  public PrintWriter out() {
    return out;
  }

  public PrintWriter err() {
    return err;
  }

  public void print(String text) {
    clearBar();
    out.println(printable(text));
  }

  public void print(Json object) {
    clearBar();
    out.println(object);
  }

  public void warn(String text) {
    clearBar();
    err.println("assay: " + printable(text));
  }

  /** Reports why a command stopped, and returns {@code code}. */
  public int fail(String message, int code, boolean json) {
    warn(message);
    if (json) {
      print(new Json().put("error", message).put("exit", code));
    }
    return code;
  }

  /** Draws a bar if someone is watching; the next line of output replaces it. */
  public void progress(long done, long total, String label) {
    if (!interactive) {
      return;
    }
    int filled = (int) (BAR_WIDTH * (double) done / Math.max(total, 1));
    String line = printable(label).replace('\n', ' ');
    err.print(
        "%s[%s%s] %s/%s %s"
            .formatted(
                CLEAR_LINE,
                "#".repeat(filled),
                "-".repeat(BAR_WIDTH - filled),
                done,
                total,
                line.substring(Math.max(line.length() - LABEL_WIDTH, 0))));
    err.flush();
    barShown = true;
  }

  public void flush() {
    clearBar();
    out.flush();
    err.flush();
  }

  private void clearBar() {
    if (barShown) {
      err.print(CLEAR_LINE);
      err.flush();
      barShown = false;
    }
  }

  /** Keeps the line breaks and tabs of a message's own layout. */
  private static String printable(String text) {
    return WITHIN_A_LINE
        .matcher(text)
        .replaceAll(
            part -> Matcher.quoteReplacement(assay.reference.support.Text.printable(part.group())));
  }
}
