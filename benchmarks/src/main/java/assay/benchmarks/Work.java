package assay.benchmarks;

import assay.golden.Oracle;
import assay.golden.Samples;
import assay.reference.BackendOptions;
import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Column;
import assay.reference.format.Format;
import assay.reference.format.NBitsFormat;
import java.util.function.LongToDoubleFunction;

/** A seeded product with its input. */
record Work(Product product, Input input) {
  static Format nbits(int bits) {
    return new NBitsFormat(bits, 32, NBitsFormat.ZeroPoints.PACKED);
  }

  static Work of(Format format, FloatType type, int m, int k, int n) {
    Product product = Product.of(new Samples(1).weights(format, type, n, k), type);
    return withRows(product, m);
  }

  static Work withRows(Product product, int m) {
    Tensor x = new Samples(2).gaussian(product.type(), Shape.of(m, product.k()), 1);
    return new Work(product, Input.of(product.weights(), x));
  }

  Contender.Multiplier assay(int threads) {
    return assay(BackendOptions.defaults().withThreads(threads));
  }

  Contender.Multiplier assayInt8() {
    return assay(BackendOptions.defaults().withThreads(1).with(CpuBackend.ACTIVATIONS, "int8"));
  }

  private Contender.Multiplier assay(BackendOptions options) {
    PreparedProduct prepared = new CpuBackend(options).prepare(product);
    Tensor y = Tensor.zeros(product.type().dtype(), input.outputShape());
    return new Contender.Multiplier() {
      @Override
      public void run() {
        prepared.multiply(input, y);
      }

      @Override
      public double error() {
        run();
        return errorOf(y::getDouble);
      }

      @Override
      public void close() {
        prepared.close();
      }
    };
  }

  Contender oracle(Contract contract) {
    Oracle oracle = Oracle.of(product, contract).withThreads(1);
    return () -> oracle.expect(input);
  }

  /** The largest error in the last row, over a sample of columns, as a share of {@code Σ|x·w|}. */
  double errorOf(LongToDoubleFunction y) {
    Column column = Column.of(product.weights());
    long row = input.rows() - 1L;
    double worst = 0;
    for (int n = product.n() - 1; n >= 0; n -= 37) {
      column.read(0, n);
      double sum = 0;
      double size = 0;
      for (int k = 0; k < column.k; k++) {
        int g = k / column.run;
        double weight =
            (column.elements[k] - (double) column.zeros[g]) * column.scales[g] + column.offsets[g];
        double term = input.x().getDouble(row * column.k + k) * weight;
        sum += term;
        size += Math.abs(term);
      }
      worst = Math.max(worst, Math.abs(y.applyAsDouble(row * product.n() + n) - sum) / size);
    }
    return worst;
  }
}
