package assay.files;

import assay.reference.Input;
import assay.reference.Tensor;
import java.util.Map;

/**
 * A stored input and what someone computed from it.
 *
 * @param outputs {@code y}, and {@code y_f32} for the product of operands widened to fp32; either
 *     may be absent. Each is a float tensor of the input's output shape
 * @param transposed whether the model's own output has the last two axes the other way round, as
 *     when its constant is on the left
 */
public record Example(Input input, Map<String, Tensor> outputs, boolean transposed) {
  public Example(Input input, Map<String, Tensor> outputs) {
    this(input, outputs, false);
  }
}
