package assay.cli;

import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.BackendProvider;
import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;

/** A stranger's backend that leaves out the last term of every sum, unless drop=false. */
public final class DroppingBackend implements BackendProvider, Backend {
  @Override
  public String name() {
    return "dropping";
  }

  @Override
  public Backend open(BackendOptions options) {
    return "false".equals(options.settings().get("drop")) ? new CpuBackend(options) : this;
  }

  @Override
  public PreparedProduct prepare(Product product) {
    PreparedProduct sound = CpuBackend.scalar(BackendOptions.defaults()).prepare(product);
    return new PreparedProduct() {
      @Override
      public Product product() {
        return product;
      }

      @Override
      public Plan plan(Workload workload) {
        return new Plan("short_loop", "", Contract.DEFAULT);
      }

      @Override
      public void multiply(Input input, Tensor y) {
        Tensor x = Tensor.ofFloats(product.type(), input.x().shape(), input.x().toFloats());
        for (long i = product.k() - 1L; i < x.count(); i += product.k()) {
          x.setDouble(i, 0);
        }
        sound.multiply(input.withX(x), y);
      }
    };
  }
}
