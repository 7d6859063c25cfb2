package assay.cuda.internal.run;

import assay.cuda.internal.pack.Packed;
import assay.cuda.internal.plan.Machine;
import assay.cuda.internal.plan.Planner;
import assay.cuda.internal.plan.QuantizedPlanner;
import assay.reference.Product;
import org.jspecify.annotations.Nullable;

/** A product whose weights are ready to be copied to a device, any number of times. */
public record StagedProduct(Product product, Planner planner, @Nullable Packed packed)
    implements AutoCloseable {
  public static StagedProduct of(Product product, Machine machine, int threads) {
    Planner planner = Planner.of(product, machine);
    if (planner instanceof QuantizedPlanner quantized) {
      Packed packed = Packed.of(product.weights(), quantized, threads);
      return new StagedProduct(product, packed.planner(), packed);
    }
    return new StagedProduct(product, planner, null);
  }

  @Override
  public void close() {
    if (packed != null) {
      packed.close();
    }
  }
}
