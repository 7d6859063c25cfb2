package assay.simulator.internal.matrix;

import assay.simulator.internal.alu.Opcode;

/** The sizes in {@code D[m, n] = A[m, k] * B[k, n] + C[m, n]}. */
record Shape(int m, int n, int k) {
  /** Reads the modifier that looks like {@code m16n8k16}. */
  static Shape of(Opcode opcode) {
    for (String word : opcode.modifiers()) {
      int n = word.indexOf('n');
      int k = word.indexOf('k');
      if (word.startsWith("m") && k > 0) {
        return new Shape(
            Integer.parseInt(word, 1, n, 10),
            Integer.parseInt(word, n + 1, k, 10),
            Integer.parseInt(word.substring(k + 1)));
      }
    }
    throw new IllegalArgumentException(opcode + " has no shape");
  }
}
