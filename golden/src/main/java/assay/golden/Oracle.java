package assay.golden;

import assay.golden.internal.oracle.OraclePass;
import assay.reference.BackendOptions;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import java.util.List;

/** Computes a product in float64, with the bound that a contract puts on each output. */
public final class Oracle {
  private final Product product;
  private final Contract contract;
  private final FloatType outputType;
  private final int threads;

  private Oracle(Product product, Contract contract, FloatType outputType, int threads) {
    this.product = product;
    this.contract = contract;
    this.outputType = outputType;
    this.threads = threads;
  }

  public static Oracle of(Product product, Contract contract) {
    return new Oracle(product, contract, product.types().y(), BackendOptions.defaults().threads());
  }

  /** For a kernel that returns another type than it takes, such as its fp32 sums unrounded. */
  public Oracle withOutputType(FloatType type) {
    return new Oracle(product, contract, type, threads);
  }

  /** The results do not depend on the count. */
  public Oracle withThreads(int count) {
    return new Oracle(product, contract, outputType, count);
  }

  public Expected expect(Input input) {
    return expect(List.of(input)).getFirst();
  }

  /** Answers several inputs in one pass over the weights. */
  public List<Expected> expect(List<Input> inputs) {
    inputs.forEach(product::check);
    return OraclePass.run(product, contract, outputType, inputs, threads).stream()
        .map(outputs -> new Expected(outputs, outputType))
        .toList();
  }
}
