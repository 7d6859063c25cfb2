package assay.files.internal.kernel;

import assay.files.Computes;
import assay.reference.DType;
import assay.reference.format.DenseFormat;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.NBitsFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A buffer that a product has, as {@code rows} of {@code length} elements.
 *
 * @param columns how the product's N columns lie in it
 */
public record Operand(String name, DType dtype, long rows, long length, Columns columns) {
  /** The buffers that have a meaning of their own. */
  public static final Set<String> NAMES =
      Set.of(
          "x",
          "y",
          "weight",
          "scales",
          "zero_points",
          "biases",
          "bias",
          "g_idx",
          "lhs_indices",
          "rhs_indices");

  static final Set<String> VECTORS = Set.of("bias", "g_idx", "lhs_indices", "rhs_indices");

  /** Where the data of one column is. */
  public enum Columns {
    NOWHERE,
    ROW_EACH,
    ELEMENT_EACH
  }

  /** The buffers of a call with {@code inputs} matrices of x. {@code at} gives B and E. */
  public static List<Operand> of(Computes computes, Variables at, long inputs) {
    DType floats = computes.type().dtype();
    long pairs = at.named().getOrDefault("B", 1L);
    long matrices = at.named().getOrDefault("E", 1L);
    long rows = matrices * at.n();
    long groups = Math.ceilDiv(at.k(), computes.format().group());
    var all = new ArrayList<Operand>();
    all.add(new Operand("x", floats, inputs * at.m(), at.k(), Columns.NOWHERE));
    all.add(new Operand("y", floats, pairs * at.m(), at.n(), Columns.ELEMENT_EACH));
    switch (computes.format()) {
      case DenseFormat dense when dense.layout() == Layout.KN ->
          all.add(new Operand("weight", floats, matrices * at.k(), at.n(), Columns.ELEMENT_EACH));
      case NBitsFormat nbits -> all.addAll(nbits(nbits, floats, rows, (int) at.k()));
      case MlxFormat mlx -> {
        boolean affine = mlx.mode() == MlxFormat.Mode.AFFINE;
        all.add(byColumn("weight", DType.U32, rows, at.k() * mlx.bits() / Integer.SIZE));
        all.add(byColumn("scales", affine ? floats : DType.U8, rows, groups));
        if (affine) {
          all.add(byColumn("biases", floats, rows, groups));
        }
      }
      default -> all.add(byColumn("weight", floats, rows, at.k()));
    }
    if (computes.bias()) {
      all.add(new Operand("bias", floats, 1, at.n(), Columns.ELEMENT_EACH));
    }
    if (computes.batch() == Computes.Batch.GATHER_BOTH) {
      all.add(new Operand("lhs_indices", DType.U32, 1, pairs, Columns.NOWHERE));
    }
    if (computes.batch() == Computes.Batch.GATHER_BOTH
        || computes.batch() == Computes.Batch.GATHER) {
      all.add(new Operand("rhs_indices", DType.U32, 1, pairs, Columns.NOWHERE));
    }
    return all;
  }

  private static List<Operand> nbits(NBitsFormat format, DType floats, long n, int k) {
    var all = new ArrayList<Operand>();
    all.add(byColumn("weight", DType.U8, n, format.codesShape(1, k).count()));
    all.add(byColumn("scales", floats, n, format.blocks(k)));
    if (format.zeroPoints() != NBitsFormat.ZeroPoints.NONE) {
      DType dtype = format.zeroPoints() == NBitsFormat.ZeroPoints.PACKED ? DType.U8 : floats;
      all.add(byColumn("zero_points", dtype, n, format.zeroPointsShape(1, k).count()));
    }
    if (format.indexed()) {
      all.add(new Operand("g_idx", DType.I32, 1, k, Columns.NOWHERE));
    }
    return all;
  }

  private static Operand byColumn(String name, DType dtype, long rows, long length) {
    return new Operand(name, dtype, rows, length, Columns.ROW_EACH);
  }

  public int elementBytes() {
    return dtype.bits() / Byte.SIZE;
  }
}
