package assay.golden.junit;

import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.format.GgufFormat;
import java.util.Set;
import java.util.function.UnaryOperator;

/** The scalar backend, with its x changed on the way in. */
record FlawedBackend(UnaryOperator<Tensor> flaw, Set<String> kernels) implements Backend {
  static FlawedBackend sound() {
    return new FlawedBackend(x -> x, Set.of("flawed"));
  }

  /** Loses the last term of a row that is longer than 40. */
  static FlawedBackend dropping() {
    return new FlawedBackend(
        x -> {
          Tensor copy = Tensor.ofFloats(x.floatType(), x.shape(), x.toFloats());
          long k = x.shape().size(-1);
          for (long i = k - 1; i < x.count() && k > 40; i += k) {
            copy.setDouble(i, 0);
          }
          return copy;
        },
        Set.of());
  }

  @Override
  public String name() {
    return "flawed";
  }

  @Override
  public PreparedProduct prepare(Product product) {
    if (product.weights().format() instanceof GgufFormat) {
      throw new CannotCheckException("no GGUF here");
    }
    PreparedProduct sound = CpuBackend.scalar(BackendOptions.defaults()).prepare(product);
    return new PreparedProduct() {
      @Override
      public Product product() {
        return product;
      }

      @Override
      public Plan plan(Workload workload) {
        return new Plan("flawed", "", Contract.DEFAULT);
      }

      @Override
      public void multiply(Input input, Tensor y) {
        sound.multiply(input.withX(flaw.apply(input.x())), y);
      }
    };
  }
}
