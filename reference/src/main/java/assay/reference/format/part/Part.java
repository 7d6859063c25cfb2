package assay.reference.format.part;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;

/**
 * One tensor of a matrix's weights, as its files store it.
 *
 * @param name that of its buffer in kernel.json, and of its tensor in a case
 * @param shape for one matrix; a stack has its batch axes before these
 */
public record Part(String name, DType dtype, Shape shape, Columns columns, List<Field> fields) {
  /** The names that formats share. A part with any other name means nothing to other formats. */
  public static final List<String> NAMES =
      List.of("weight", "scales", "zero_points", "biases", "g_idx", "global_scale");

  /** Where the data of one of the N outputs is. */
  public enum Columns {
    /** The part is the same for all. */
    NOWHERE,
    ROW_EACH,
    /** An element of each row. */
    ELEMENT_EACH,
    /** Outputs share elements. */
    MINGLED
  }

  public Part {
    fields = List.copyOf(fields);
  }

  public static Part of(String name, DType dtype, Shape shape, Columns columns, Field... fields) {
    return new Part(name, dtype, shape, columns, List.of(fields));
  }

  /** The part that gives each k its group. */
  public static Part groupIndex(int k) {
    Field field = Field.inRows(Role.GROUP_INDEX, Encoding.Integers.signed(Integer.SIZE), 1, k, 1);
    return of("g_idx", DType.I32, Shape.of(k), Columns.NOWHERE, field);
  }

  /** A few floats that all outputs share, each of which serves {@code span} weights. */
  public static Part floats(String name, Role role, int count, int span) {
    Field field = Field.inRows(role, new Encoding.Floats(FloatType.F32), 1, count * span, span);
    return of(name, DType.F32, Shape.of(count), Columns.NOWHERE, field);
  }

  /** A stack of this part, all zeros. */
  public Tensor allocate(Shape batch) {
    return Tensor.zeros(dtype, batch.append(shape.toArray()));
  }

  public void read(Tensor stack, long matrix, Field field, int line, int[] codes) {
    field.storage().read(stack.data(), matrix * shape.count() * dtype.bits(), line, codes);
  }

  public void write(Tensor stack, long matrix, Field field, int line, int[] codes) {
    field.storage().write(stack.data(), matrix * shape.count() * dtype.bits(), line, codes);
  }

  /** The codes with which a table holds its usual numbers, by their places in it. */
  public static IntUnaryOperator usualTable(List<Part> parts, Field table) {
    Field listed = table.role().tabulates().flatMap(role -> find(parts, role)).orElseThrow();
    return code -> table.encoding().encode(listed.encoding().value(code, 0));
  }

  /** The field of any of the parts that has this role. */
  public static Optional<Field> find(List<Part> parts, Role role) {
    return parts.stream()
        .flatMap(part -> part.fields.stream())
        .filter(field -> field.role() == role)
        .findFirst();
  }
}
