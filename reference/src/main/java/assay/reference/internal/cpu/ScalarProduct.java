package assay.reference.internal.cpu;

import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.simd.ScalarCodec;
import assay.reference.support.Workers;

/** The definition of a product on the CPU, down to the order of its roundings. */
public final class ScalarProduct implements PreparedProduct {
  private static final int COLUMNS_PER_TASK = 32;

  private final Product product;
  private final int threads;
  private final boolean int8;
  private final Plan plan;

  public ScalarProduct(Product product, int threads, boolean int8) {
    this.int8 = int8;
    this.product = product;
    this.threads = threads;
    plan = new Plan("scalar", "the scalar definition", runs().contract());
  }

  @Override
  public Product product() {
    return product;
  }

  @Override
  public Plan plan(Workload workload) {
    return plan;
  }

  @Override
  public void multiply(Input input, Tensor y) {
    product.check(input, y);
    float[] x = input.x().toFloats();
    int n = product.n();
    int tasksPerPair = Math.ceilDiv(n, COLUMNS_PER_TASK);
    Workers.run(
        threads,
        (long) input.pairs() * tasksPerPair,
        () -> {
          var runs = runs();
          float[] terms = new float[runs.order.places()];
          var quantized = new Int8Row(product.k());
          return task -> {
            int pair = (int) (task / tasksPerPair);
            int first = (int) (task % tasksPerPair) * COLUMNS_PER_TASK;
            for (int column = first; column < Math.min(first + COLUMNS_PER_TASK, n); column++) {
              runs.read(input.rhs(pair), column);
              for (int row = 0; row < input.rows(); row++) {
                int start = (input.lhs(pair) * input.rows() + row) * product.k();
                float total;
                if (runs.quantizesX) {
                  System.arraycopy(x, start, quantized.values, 0, product.k());
                  quantized.quantize(product.k());
                  total = dot(quantized, runs);
                } else {
                  runs.order.arrange(x, start, product.k(), terms, 0);
                  total = dot(terms, runs);
                }
                long place = ((long) pair * input.rows() + row) * n + column;
                y.setDouble(place, Runs.finish(product, total, input.rhs(pair), row, column));
              }
            }
          };
        });
  }

  /** Vector code would make a first call wait for the JIT. */
  private Runs runs() {
    return new Runs(product.weights(), ScalarCodec.INSTANCE, int8);
  }

  private static float dot(float[] x, Runs runs) {
    float total = 0;
    float offsets = 0;
    for (int run = 0; run < runs.count; run++) {
      int from = run * runs.length;
      int to = Math.min(from + runs.length, runs.terms());
      float partial = 0;
      for (int k = from; k < to; k++) {
        partial = Math.fma(x[k], runs.elements[k] - runs.zeros[run], partial);
      }
      total = Math.fma(partial, runs.scales[run], total);
      if (runs.hasOffsets) {
        offsets = Math.fma(Runs.sum(x, from, to), runs.offsets[run], offsets);
      }
    }
    return total + offsets;
  }

  private static float dot(Int8Row x, Runs runs) {
    float total = 0;
    float offsets = 0;
    for (int run = 0; run < runs.count; run++) {
      int from = run * runs.length;
      int to = Math.min(from + runs.length, runs.terms());
      int partial = 0;
      for (int k = from; k < to; k++) {
        partial += x.codes[k] * (int) (runs.elements[k] - runs.zeros[run]);
      }
      total = Math.fma((float) partial * x.scale(from), runs.scales[run], total);
      if (runs.hasOffsets) {
        offsets = Math.fma((float) x.sum(from, to) * x.scale(from), runs.offsets[run], offsets);
      }
    }
    return total + offsets;
  }
}
