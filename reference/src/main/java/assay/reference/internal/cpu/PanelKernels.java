package assay.reference.internal.cpu;

import assay.reference.Input;

/** Multiplies rows of x by one panel of weights at a time. */
sealed interface PanelKernels permits ExactKernels, QuantizedKernels {
  /** A call's x, laid out in arrays that are the calling thread's until its next call. */
  interface Rows {
    /**
     * Adds rows of one matrix of x, times the panel that starts at that byte, to lines of {@code
     * totals}, which must be zeros. It may write the lines up to the next whole tile.
     */
    void add(int matrix, int firstRow, int rows, long panel, float[] totals);
  }

  /** Whether that many rows share the weights that they unpack. */
  boolean tiles(int rows);

  Rows layOut(Input input);
}
