package assay.cli.models;

import assay.cli.output.Text;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.format.Column;
import assay.reference.format.Layout;
import assay.reference.format.Weights;
import assay.reference.simd.Codec;
import assay.reference.support.Workers;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.LongStream;

/**
 * Finds NaN and Inf among a product's weights. The oracle would expect the NaN that they give, so a
 * broken model would pass.
 */
final class WeightCheck {
  private static final int OUTPUTS_PER_TASK = 256;

  private WeightCheck() {}

  /** Says how many there are in the tensor of that name, and where the first is. */
  static Optional<String> nonFinite(Product product, String tensor, int threads) {
    return inWeights(product.weights(), tensor, threads).or(() -> inBias(product, tensor));
  }

  private static Optional<String> inWeights(Weights weights, String tensor, int threads) {
    long outputs = weights.batch().count() * weights.n();
    var counts = new AtomicLongArray(Math.toIntExact(Math.ceilDiv(outputs, OUTPUTS_PER_TASK)));
    Workers.run(
        threads,
        counts.length(),
        () -> {
          var scan = new Scan(weights);
          return task ->
              counts.set(
                  (int) task,
                  LongStream.range(
                          task * OUTPUTS_PER_TASK, Math.min(outputs, (task + 1) * OUTPUTS_PER_TASK))
                      .map(scan::count)
                      .sum());
        });
    long count = LongStream.range(0, counts.length()).map(task -> counts.get((int) task)).sum();
    if (count == 0) {
      return Optional.empty();
    }
    var scan = new Scan(weights);
    long output =
        LongStream.range(0, outputs)
            .filter(i -> counts.get((int) (i / OUTPUTS_PER_TASK)) > 0 && scan.count(i) > 0)
            .findFirst()
            .orElseThrow();
    int k = 0;
    while (Float.isFinite(scan.values[k])) {
      k++;
    }
    long n = output % weights.n();
    boolean byOutput = weights.format().layout() == Layout.NK;
    return Optional.of(
        "tensor '%s' has %s that %s NaN or Inf; the first is %s, in %srow %s, column %s"
            .formatted(
                tensor,
                Text.count(count, "weight"),
                count == 1 ? "is" : "are",
                scan.values[k],
                weights.batch().rank() == 0 ? "" : "matrix " + output / weights.n() + ", ",
                byOutput ? n : k,
                byOutput ? k : n));
  }

  private static Optional<String> inBias(Product product, String tensor) {
    Tensor bias = product.biases();
    return bias == null
        ? Optional.empty()
        : LongStream.range(0, bias.count())
            .filter(i -> !Double.isFinite(bias.getDouble(i)))
            .mapToObj(
                i ->
                    "the bias of tensor '%s' is %s at index %s"
                        .formatted(tensor, bias.getDouble(i), i))
            .findFirst();
  }

  /** One thread's scratch. */
  private static final class Scan {
    private final int n;
    private final Column column;
    private final float[] values;

    Scan(Weights weights) {
      n = weights.n();
      column = Column.of(weights);
      values = new float[column.elements.length];
    }

    /** Outputs are numbered through the whole stack. */
    long count(long output) {
      column.read(output / n, (int) (output % n));
      Codec.best().dequantize(column, FloatType.F32, values);
      int count = 0;
      for (int k = 0; k < column.k; k++) {
        // Only an exponent of all ones carries into the sign.
        count += ((Float.floatToRawIntBits(values[k]) & 0x7f800000) + 0x00800000) >>> 31;
      }
      return count;
    }
  }
}
