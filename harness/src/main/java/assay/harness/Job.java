package assay.harness;

import assay.files.CaseFile;
import assay.files.Computes;
import assay.reference.DType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * The calls of one case. If its blocks are sampled, the product has only a few of the N columns,
 * and the runner puts those where the sampled blocks read.
 */
public record Job(Computes computes, Sizes sizes, Product product, List<Input> calls, Setup setup) {
  /** The inputs of a call, under the names of kernel.json's buffers. */
  public Map<String, Tensor> tensors(int call) {
    Input input = calls.get(call);
    var tensors = new LinkedHashMap<>(CaseFile.buffers(product));
    boolean stacked = computes.batch() != Computes.Batch.NONE;
    tensors.put("x", stacked ? input.x() : input.x().reshape(Shape.of(sizes.m(), sizes.k())));
    if (computes.batch() == Computes.Batch.GATHER_BOTH) {
      tensors.put("lhs_indices", indices(input::lhs));
    }
    if (input.workload().gathered()) {
      tensors.put("rhs_indices", indices(input::rhs));
    }
    return tensors;
  }

  /** Whether the tensor of this name belongs to one call, and not to the product. */
  public static boolean changesWithTheCall(String name) {
    return name.equals("x") || name.endsWith("_indices");
  }

  private Tensor indices(IntUnaryOperator index) {
    long[] values = IntStream.range(0, sizes.pairs()).map(index).asLongStream().toArray();
    return Tensor.ofIntegers(DType.U32, Shape.of(values.length), values);
  }
}
