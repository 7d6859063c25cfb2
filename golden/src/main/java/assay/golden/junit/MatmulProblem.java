package assay.golden.junit;

import assay.files.Computes;
import assay.golden.Expected;
import assay.golden.internal.generate.Operands;
import assay.golden.internal.generate.Values;
import assay.harness.Sizes;
import assay.reference.Contract;
import assay.reference.Input;
import assay.reference.Product;
import org.jspecify.annotations.Nullable;

/** A generated product with one input, on which no kernel that keeps its contract can overflow. */
public final class MatmulProblem {
  private final Computes computes;
  private final Sizes sizes;
  private final Values values;
  private @Nullable Operands operands;

  MatmulProblem(Computes computes, Sizes sizes, Values values) {
    this.computes = computes;
    this.sizes = sizes;
    this.values = values;
  }

  public Computes computes() {
    return computes;
  }

  public MatmulShape shape() {
    return new MatmulShape(sizes.m(), sizes.k(), sizes.n());
  }

  public Product product() {
    return operands().product();
  }

  public Input input() {
    return operands().calls().getFirst();
  }

  public Expected expected() {
    return operands().expected().getFirst();
  }

  /** The same kind of problem, with its values drawn for another contract. */
  public MatmulProblem under(Contract contract) {
    return new MatmulProblem(computes.withContract(contract), sizes, values);
  }

  Sizes sizes() {
    return sizes;
  }

  Values values() {
    return values;
  }

  /** Shrinking lists many problems and runs few, so the tensors are made on first use. */
  private synchronized Operands operands() {
    if (operands == null) {
      operands = Operands.generate(computes, sizes, values, 1);
    }
    return operands;
  }

  @Override
  public String toString() {
    return computes + " at " + sizes + ", " + values;
  }
}
