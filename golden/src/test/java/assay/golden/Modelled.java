package assay.golden;

import assay.reference.Backend;
import assay.reference.Contract;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;

/** A backend that computes as its kernel does, and declares its contract. */
record Modelled(ModelKernel kernel, Contract contract) implements Backend {
  @Override
  public String name() {
    return "modelled";
  }

  @Override
  public PreparedProduct prepare(Product product) {
    return new PreparedProduct() {
      @Override
      public Product product() {
        return product;
      }

      @Override
      public Plan plan(Workload workload) {
        return new Plan("modelled", "", contract);
      }

      @Override
      public void multiply(Input input, Tensor y) {
        y.data().copyFrom(kernel.multiply(product, input).data());
      }
    };
  }
}
