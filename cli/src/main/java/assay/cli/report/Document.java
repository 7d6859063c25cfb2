package assay.cli.report;

import java.util.List;

/** A PTX module or a source file. */
record Document(String title, boolean isSource, List<String> lines) {
  /** Counts from 1. */
  String line(int number) {
    return number >= 1 && number <= lines.size() ? lines.get(number - 1).replace("\t", "    ") : "";
  }

  /** A text of millions of lines is too slow to hash for every look-up. */
  @Override
  public int hashCode() {
    return title.hashCode();
  }

  @Override
  public boolean equals(Object other) {
    return this == other
        || (other instanceof Document that
            && title.equals(that.title)
            && isSource == that.isSource
            && lines.equals(that.lines));
  }
}
