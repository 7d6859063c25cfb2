package assay.cli.report;

import static assay.cli.report.Html.Tag.CODE;
import static assay.cli.report.Html.Tag.DD;
import static assay.cli.report.Html.Tag.DETAILS;
import static assay.cli.report.Html.Tag.DIV;
import static assay.cli.report.Html.Tag.DL;
import static assay.cli.report.Html.Tag.DT;
import static assay.cli.report.Html.Tag.P;
import static assay.cli.report.Html.Tag.PRE;
import static assay.cli.report.Html.Tag.SPAN;
import static assay.cli.report.Html.Tag.SUMMARY;
import static assay.cli.report.Html.text;

import assay.golden.Verdict;

/** Small blocks that every page uses. */
final class Parts {
  private static final int LONGEST_MESSAGE = 20_000;

  private Parts() {}

  static Html badge(Verdict verdict) {
    return SPAN.of(Wording.label(verdict)).as("badge " + verdict);
  }

  /** A name from a user's file. */
  static Html name(Object name) {
    return CODE.of(Wording.name(name.toString()));
  }

  static Html message(String text) {
    return PRE.of(Wording.cut(text.replace("\t", "    "), LONGEST_MESSAGE));
  }

  static Html note(String text) {
    return P.of(text).as("note");
  }

  static Html facts(Html... facts) {
    return DL.of(facts);
  }

  static Html fact(String name, Html value) {
    return DIV.of(DT.of(name), DD.of(value));
  }

  static Html fact(String name, String value) {
    return fact(name, text(value));
  }

  /** Closed until the reader opens it. */
  static Html folded(String summary, Html content) {
    return DETAILS.of(SUMMARY.of(summary), content);
  }
}
