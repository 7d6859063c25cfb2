package assay.reference.format.part;

import assay.reference.Shape;
import assay.reference.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongFunction;

/** The tensors of a stack of matrices, while a generator fills them field by field. */
public final class Stack {
  /** Draws the fields of one line, which come in the order of the parts. */
  public interface Line {
    /** Fills in the codes and their padding, or returns false to leave the field as it is. */
    boolean draw(Field field, int[] codes);
  }

  @SuppressWarnings("ArrayRecordComponent") // Slots are never compared.
  private record Slot(Part part, Tensor tensor, Field field, int[] codes) {}

  private final List<Slot> slots = new ArrayList<>();
  private final long matrices;
  private Parts tensors = Parts.NONE;

  /** {@code start} makes the stack of a part. */
  public Stack(List<Part> parts, Shape batch, Function<Part, Tensor> start) {
    matrices = batch.count();
    for (Part part : parts) {
      Tensor tensor = start.apply(part);
      tensors = tensors.with(part.name(), tensor);
      part.fields().stream()
          .filter(field -> field.encoding().bits() > 0)
          .forEach(field -> slots.add(new Slot(part, tensor, field, field.newLine())));
    }
  }

  /** {@code lines} gets each line's number, counted through the whole stack. */
  public void fill(LongFunction<Line> lines) {
    int most = slots.stream().mapToInt(slot -> slot.field.lines()).max().orElseThrow();
    for (long matrix = 0; matrix < matrices; matrix++) {
      for (int index = 0; index < most; index++) {
        Line line = lines.apply(matrix * most + index);
        for (Slot slot : slots) {
          if (index < slot.field.lines() && line.draw(slot.field, slot.codes)) {
            slot.part.write(slot.tensor, matrix, slot.field, index, slot.codes);
          }
        }
      }
    }
  }

  public Parts tensors() {
    return tensors;
  }
}
