package example;

import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BackendProvider;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.format.DenseWeights;
import assay.reference.format.Layout;

/** Offers {@link MyKernel} to {@code assay verify --jar target/my-kernel.jar --backend mine}. */
public final class MyBackend implements BackendProvider, Backend {
  @Override
  public String name() {
    return "mine";
  }

  @Override
  public Backend open(BackendOptions options) {
    return this;
  }

  @Override
  public PreparedProduct prepare(Product product) {
    if (!(product.weights() instanceof DenseWeights dense) || dense.batch().count() > 1) {
      throw new CannotCheckException("only one dense matrix is supported");
    }
    Tensor rows = dense.format().layout() == Layout.NK ? dense.values() : dense.values().transpose();
    return new Prepared(product, rows);
  }

  private record Prepared(Product product, Tensor weights) implements PreparedProduct {
    @Override
    public Plan plan(Workload workload) {
      return new Plan("my_gemv", "the only kernel", Contract.DEFAULT);
    }

    @Override
    public void multiply(Input input, Tensor y) {
      float[] sums = MyKernel.multiply(input.x().toFloats(), weights.toFloats(), product.k());
      int n = product.n();
      for (int i = 0; i < y.count(); i++) {
        int row = i / n % input.rows();
        float sum = sums[(input.lhs(i / n / input.rows()) * input.rows() + row) * n + i % n];
        y.setDouble(i, product.alpha() * sum + product.beta() * product.bias(row, i % n));
      }
    }
  }
}
