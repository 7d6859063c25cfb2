package assay.golden.internal.harness;

import assay.files.Computes;
import assay.files.internal.cases.CaseWriter;
import assay.golden.internal.generate.Operands;
import assay.golden.internal.generate.Sizes;
import assay.reference.Contract;
import assay.reference.DType;
import assay.reference.Expression;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Format;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * A case that is ready to run. If its blocks are sampled, the operands have only a few of the N
 * columns, and the target puts those where the sampled blocks read.
 */
public record Trial(Computes computes, Sizes sizes, Operands operands, Setup setup) {
  public static final int SAMPLED_COLUMNS = 8;

  /** The least N from {@link #SAMPLED_COLUMNS} on that a format can have. */
  public static int sampledColumns(Format format) {
    return Math.ceilDiv(SAMPLED_COLUMNS, format.nStep()) * format.nStep();
  }

  /** The contract with its depth fixed, since a sampled product is narrower than N. */
  public static Contract contractAt(Contract contract, Sizes sizes) {
    Expression depth = contract.depth();
    return depth == null || !depth.uses('N')
        ? contract
        : contract.withDepth(
            Expression.parse(Long.toString(depth.evaluate(sizes.m(), sizes.k(), sizes.n()))));
  }

  public Product product() {
    return operands.product();
  }

  public List<Input> calls() {
    return operands.calls();
  }

  public Trial withCalls(List<Input> calls) {
    Contract contract = contractAt(computes.contract(), sizes);
    return new Trial(computes, sizes, Operands.of(product(), calls, contract), setup);
  }

  public Trial withContract(Contract contract) {
    return new Trial(computes.withContract(contract), sizes, operands, setup).withCalls(calls());
  }

  /** The inputs of a call, under the names of kernel.json's buffers. */
  public Map<String, Tensor> tensors(int call) {
    Input input = calls().get(call);
    var tensors = new LinkedHashMap<>(CaseWriter.buffers(product()));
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
