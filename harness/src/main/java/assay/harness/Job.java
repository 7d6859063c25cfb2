package assay.harness;

import assay.files.CaseFile;
import assay.files.Computes;
import assay.reference.DType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.QuantizedX;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.ActivationCodes;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * The calls of one case. If its blocks are sampled, the product has only a few of the N columns,
 * and the runner puts those where the sampled blocks read.
 *
 * @param earlier one for each of {@link Setup#earlier}. Their outputs are not judged
 */
public record Job(
    Computes computes,
    Sizes sizes,
    Product product,
    List<Input> calls,
    Setup setup,
    List<Job> earlier) {
  public static final String X_SCALES = "x_scales";

  /** Where a saved case keeps the bytes of a quantized x, since its {@code x} holds the values. */
  public static final String X_CODES = "x_codes";

  /** The inputs of a call, under the names of kernel.json's buffers. */
  public Map<String, Tensor> tensors(int call) {
    return tensors(calls.get(call));
  }

  /** The same for other activations. */
  public Map<String, Tensor> tensors(Input input) {
    var tensors = new LinkedHashMap<>(CaseFile.buffers(product));
    boolean stacked = computes.batch() != Computes.Batch.NONE;
    Tensor x = stacked ? input.x() : input.x().reshape(Shape.of(sizes.m(), sizes.k()));
    tensors.put("x", x);
    QuantizedX quantized = computes.types().quantized();
    if (quantized != null) {
      ActivationCodes.Encoded encoded = new ActivationCodes(quantized).encode(x);
      tensors.put("x", encoded.codes());
      tensors.put(X_SCALES, encoded.scales());
    }
    if (computes.batch() == Computes.Batch.GATHER_BOTH) {
      tensors.put("lhs_indices", indices(input::lhs));
    }
    if (input.workload().gathered()) {
      tensors.put("rhs_indices", input.rhsIndices(computes.absent() != Computes.AbsentExpert.NONE));
    }
    return tensors;
  }

  /** Whether the tensor of this name belongs to one call, and not to the product. */
  public static boolean changesWithTheCall(String name) {
    return name.equals("x") || name.equals(X_SCALES) || name.endsWith("_indices");
  }

  /** The rows of y, counted through all its matrices, that a call must leave as they are. */
  public BitSet untouchedRows(int call) {
    var rows = new BitSet();
    for (int pair = 0;
        pair < sizes.pairs() && computes.absent() == Computes.AbsentExpert.UNTOUCHED;
        pair++) {
      rows.set(pair * sizes.m(), (pair + 1) * sizes.m(), calls.get(call).isAbsent(pair));
    }
    return rows;
  }

  private Tensor indices(IntUnaryOperator index) {
    long[] values = IntStream.range(0, sizes.pairs()).map(index).asLongStream().toArray();
    return Tensor.ofIntegers(DType.U32, Shape.of(values.length), values);
  }
}
