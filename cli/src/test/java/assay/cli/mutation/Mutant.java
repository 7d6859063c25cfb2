package assay.cli.mutation;

import java.util.ArrayList;
import java.util.List;

/**
 * A kernel of the zoo with one line of its PTX replaced.
 *
 * @param line counts from 1
 * @param after the new line; empty if it is deleted
 */
record Mutant(String kernel, Operator operator, int line, String before, String after) {
  /** What identifies it in the file of labels. */
  String key() {
    return kernel + "\t" + line + "\t" + before + "\t" + (after.isEmpty() ? "deleted" : after);
  }

  List<String> applyTo(List<String> ptx) {
    var lines = new ArrayList<>(ptx);
    lines.set(line - 1, after);
    return lines;
  }
}
