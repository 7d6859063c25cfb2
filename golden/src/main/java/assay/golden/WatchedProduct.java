package assay.golden;

import assay.files.CaseFile;
import assay.reference.AssayException;
import assay.reference.Backend;
import assay.reference.Input;
import assay.reference.KernelFaultException;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Supplier;

/** Makes whatever a backend throws by accident a fault of that backend, and not a bug in Assay. */
record WatchedProduct(Product product, PreparedProduct prepared, Checksums weights)
    implements PreparedProduct {
  static WatchedProduct prepare(Backend backend, Product product) {
    var weights = new Checksums(CaseFile.buffers(product));
    return new WatchedProduct(product, watch(() -> backend.prepare(product)), weights);
  }

  @Override
  public Plan plan(Workload workload) {
    return watch(() -> prepared.plan(workload));
  }

  @Override
  public void multiply(Input input, Tensor y) {
    var x = new Checksums(Map.of("x", input.x()));
    watch(
        () -> {
          prepared.multiply(input, y);
          return y;
        });
    x.requireUnchanged();
  }

  @Override
  public void close() {
    prepared.close();
  }

  private static <T> T watch(Supplier<T> call) {
    try {
      return call.get();
    } catch (AssayException e) {
      throw e;
    } catch (RuntimeException e) {
      String place = Arrays.stream(e.getStackTrace()).findFirst().map(f -> " at " + f).orElse("");
      throw new KernelFaultException("the backend threw " + e + place, e);
    }
  }
}
