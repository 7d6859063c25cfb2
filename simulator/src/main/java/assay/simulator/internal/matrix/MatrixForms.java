package assay.simulator.internal.matrix;

import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.alu.Syntax;
import assay.simulator.internal.gpu.Architecture.TensorCores;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The table of matrix instructions. */
public final class MatrixForms {
  private static final Map<List<Object>, MatrixForm> KNOWN = new ConcurrentHashMap<>();

  private MatrixForms() {}

  /** The form of an opcode with all of its modifiers, or null if there is none. */
  public static @Nullable MatrixForm find(String opcode, TensorCores cores) {
    if (!opcode.contains("mma.") && !opcode.contains("matrix.")) {
      return null;
    }
    return KNOWN.computeIfAbsent(List.of(opcode, cores), _ -> build(Opcode.parse(opcode), cores));
  }

  private static @Nullable MatrixForm build(Opcode parsed, TensorCores cores) {
    if (Syntax.admits(Products.SYNTAX, parsed)) {
      return Products.build(parsed, cores);
    }
    if (Syntax.admits(SparseProduct.SYNTAX, parsed)) {
      return SparseProduct.build(parsed, cores);
    }
    if (Syntax.admits(RowTransfer.SYNTAX, parsed)) {
      return RowTransfer.build(parsed);
    }
    if (Syntax.admits(FragmentTransfer.SYNTAX, parsed)) {
      return FragmentTransfer.build(parsed);
    }
    return Syntax.admits(Transpose.SYNTAX, parsed) ? new Transpose() : null;
  }

  /** Every syntax that {@link #find} knows. */
  public static List<Syntax> table() {
    return Syntax.parseAll(
        Products.SYNTAX
            + SparseProduct.SYNTAX
            + RowTransfer.SYNTAX
            + Transpose.SYNTAX
            + FragmentTransfer.SYNTAX);
  }
}
