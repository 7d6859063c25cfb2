package assay.cuda.internal.pack;

import assay.cuda.internal.plan.Alphabet;
import assay.cuda.internal.plan.Fields;
import assay.reference.format.Column;
import assay.reference.format.Weights;
import assay.reference.format.part.Role;

/** Reads one output's weights as codes of an {@link Alphabet}. It is scratch for one thread. */
final class CodedColumn {
  /** Its factors. A group with an element that is NaN has that as its scale. */
  final Column column;

  final byte[] codes;

  private final Weights weights;
  private final Fields fields;
  private final Alphabet alphabet;
  private CodeFinder finder;
  private long matrix;

  CodedColumn(Weights weights, Fields fields, Alphabet alphabet) {
    this.weights = weights;
    this.fields = fields;
    this.alphabet = alphabet;
    column = Column.of(weights);
    codes = new byte[weights.k()];
    finder = new CodeFinder(table(weights, fields, alphabet, 0));
  }

  /** What each code stands for in one matrix. */
  static float[] table(Weights weights, Fields fields, Alphabet alphabet, long matrix) {
    if (fields.has(Role.CODE_TABLE)) {
      return fields.values(weights, Role.CODE_TABLE, matrix, 0);
    }
    float[] table = new float[alphabet.values().size()];
    for (int code = 0; code < table.length; code++) {
      table[code] = alphabet.values().get(code);
    }
    return table;
  }

  void read(long wanted, int output) {
    if (wanted != matrix && fields.has(Role.CODE_TABLE)) {
      finder = new CodeFinder(table(weights, fields, alphabet, wanted));
    }
    matrix = wanted;
    column.read(matrix, output);
    if (alphabet.kind() == Alphabet.Kind.INTEGER) {
      int lowest = alphabet.lowest();
      for (int k = 0; k < codes.length; k++) {
        codes[k] = (byte) ((int) column.elements[k] - lowest);
      }
      return;
    }
    for (int group = 0; group < column.groups; group++) {
      lookUp(group);
    }
  }

  private void lookUp(int group) {
    float zero = alphabet.includesZeroPoints() ? column.zeros[group] : 0;
    column.zeros[group] -= zero;
    int end = Math.min(codes.length, (group + 1) * column.run);
    for (int k = group * column.run; k < end; k++) {
      float element = column.elements[k] - zero;
      int code = finder.find(element);
      if (Float.isNaN(element)) {
        column.scales[group] = element;
      } else if (code == CodeFinder.NONE) {
        throw new IllegalStateException(weights.format() + " has the unlisted element " + element);
      }
      codes[k] = (byte) Math.max(code, 0);
    }
  }
}
