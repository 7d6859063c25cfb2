package assay.harness.spec;

import assay.files.Computes;
import assay.files.formula.Variables;
import assay.harness.Job;
import assay.reference.DType;
import assay.reference.QuantizedX;
import assay.reference.Shape;
import assay.reference.format.part.Part;
import assay.reference.format.part.Part.Columns;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A buffer that a product has, as {@code rows} of {@code length} elements.
 *
 * @param columns how the product's N columns lie in it
 */
public record Operand(String name, DType dtype, long rows, long length, Columns columns) {
  /** The buffers that have a meaning of their own in every claim. */
  public static final Set<String> NAMES =
      Stream.concat(Part.NAMES.stream(), Stream.of("x", "y", "bias", "lhs_indices", "rhs_indices"))
          .filter(name -> !name.equals("global_scale"))
          .collect(Collectors.toUnmodifiableSet());

  static final Set<String> VECTORS = Set.of("bias", "g_idx", "lhs_indices", "rhs_indices");

  /** The buffers of a call with {@code inputs} matrices of x. {@code at} gives B and E. */
  public static List<Operand> of(Computes computes, Variables at, long inputs) {

    long pairs = at.named().getOrDefault("B", 1L);
    long matrices = at.named().getOrDefault("E", 1L);
    var all = new ArrayList<Operand>();
    QuantizedX quantized = computes.types().quantized();
    DType x = quantized == null ? computes.types().x().dtype() : quantized.storage();
    all.add(new Operand("x", x, inputs * at.m(), at.k(), Columns.NOWHERE));
    if (quantized != null) {
      all.add(
          new Operand(
              Job.X_SCALES,
              DType.F32,
              inputs * at.m(),
              quantized.groups((int) at.k()),
              Columns.NOWHERE));
    }
    all.add(
        new Operand(
            "y", computes.types().y().dtype(), pairs * at.m(), at.n(), Columns.ELEMENT_EACH));
    for (Part part : computes.parts((int) at.n(), (int) at.k())) {
      Shape shape = part.shape();
      long rows = shape.rank() < 2 ? 1 : Math.max(1, shape.size(0));
      all.add(
          new Operand(
              part.name(), part.dtype(), matrices * rows, shape.count() / rows, part.columns()));
    }
    if (computes.bias()) {
      all.add(new Operand("bias", computes.type().dtype(), 1, at.n(), Columns.ELEMENT_EACH));
    }
    if (computes.batch() == Computes.Batch.GATHER_BOTH) {
      all.add(new Operand("lhs_indices", DType.U32, 1, pairs, Columns.NOWHERE));
    }
    if (computes.batch().gathers()) {
      all.add(new Operand("rhs_indices", DType.U32, 1, pairs, Columns.NOWHERE));
    }
    return all;
  }

  public int elementBytes() {
    return dtype.bits() / Byte.SIZE;
  }
}
