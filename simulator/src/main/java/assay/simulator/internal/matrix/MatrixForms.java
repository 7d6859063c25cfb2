package assay.simulator.internal.matrix;

import org.jspecify.annotations.Nullable;

/** The table of matrix instructions. */
public final class MatrixForms {
  private MatrixForms() {}

  /** The form of an opcode with all of its modifiers, or null if there is none. */
  public static @Nullable MatrixForm find(String opcode) {
    return null;
  }
}
