package assay.golden;

import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Tensor;

/** A kernel in a few lines of Java: one style of arithmetic that real kernels use. */
interface ModelKernel {
  double dot(float[] x, Term[] terms, Product product);

  default Tensor multiply(Product product, Input input) {
    Term[][][] terms = Term.all(product.weights());
    Tensor y = Tensor.zeros(product.type().dtype(), input.outputShape());
    float[] x = new float[product.k()];
    long index = 0;
    for (int pair = 0; pair < input.pairs(); pair++) {
      for (int row = 0; row < input.rows(); row++) {
        input
            .x()
            .readFloats(((long) input.lhs(pair) * input.rows() + row) * x.length, x, 0, x.length);
        for (int n = 0; n < product.n(); n++) {
          float sum = (float) dot(x, terms[input.rhs(pair)][n], product);
          y.setDouble(index++, product.alpha() * sum + product.beta() * product.bias(row, n));
        }
      }
    }
    return y;
  }

  /** One running sum, from the last term to the first, with every step rounded to {@code sums}. */
  static ModelKernel sequential(FloatType sums, boolean roundsWeights) {
    return (x, terms, product) -> {
      FloatType type = roundsWeights ? product.type() : FloatType.F32;
      double sum = 0;
      for (int k = x.length - 1; k >= 0; k--) {
        sum = sums.round(sum + sums.round(x[k] * weight(terms[k], type)));
      }
      return sum;
    };
  }

  /** Lanes that each sum every {@code count}th term, and are then added up in turn. */
  static ModelKernel lanes(int count, FloatType sums) {
    return (x, terms, _) -> {
      double total = 0;
      for (int lane = 0; lane < count; lane++) {
        double sum = 0;
        for (int k = lane; k < x.length; k += count) {
          sum = sums.round(sum + x[k] * terms[k].weight());
        }
        total = sums.round(total + sum);
      }
      return total;
    };
  }

  /** {@code s·Σx·q + (b − z·s)·Σx} for each group, as MLX's Metal kernels have it. */
  static ModelKernel factored(FloatType sums) {
    return (x, terms, _) -> {
      double total = 0;
      for (int k = 0; k < x.length; ) {
        Term first = terms[k];
        double products = 0;
        double plain = 0;
        int end = Math.min(k + 16, x.length);
        do {
          products = sums.round(products + x[k] * terms[k].element());
          plain = sums.round(plain + x[k]);
          k++;
        } while (k < end
            && terms[k].scale() == first.scale()
            && terms[k].zero() == first.zero()
            && terms[k].offset() == first.offset());
        total = sums.round(total + sums.round(products * first.scale()));
        total = sums.round(total + plain * (float) (first.offset() - first.zero() * first.scale()));
      }
      return total;
    };
  }

  /** Sums of {@code width} products, each cut to {@code kept} bits below the largest exponent. */
  static ModelKernel tensorCore(int width, int kept) {
    return (x, terms, product) -> {
      FloatType type = product.type();
      double sum = 0;
      for (int from = 0; from < x.length; from += width) {
        int to = Math.min(from + width, x.length);
        int top = sum == 0 ? -1000 : Math.getExponent(sum);
        for (int k = from; k < to; k++) {
          double weight = weight(terms[k], type);
          if (x[k] * weight != 0) {
            top = Math.max(top, exponent(x[k], type) + exponent(weight, type));
          }
        }
        double step = Math.scalb(1.0, Math.min(top, 1000) - kept);
        sum = cut(sum, step);
        for (int k = from; k < to; k++) {
          sum += cut(x[k] * weight(terms[k], type), step);
        }
        sum = cut(sum, FloatType.F32.ulp(sum));
      }
      return sum;
    };
  }

  /** fp32 arithmetic in which every subnormal operand and result is zero. */
  static ModelKernel flushing() {
    return (x, terms, product) -> {
      FloatType type = product.type();
      double sum = 0;
      for (int k = 0; k < x.length; k++) {
        Term term = terms[k];
        double element = flush(term.element(), type) - flush(term.zero(), type);
        double weight = (float) (element * flush(term.scale(), type) + flush(term.offset(), type));
        sum = flush((float) (sum + flush(x[k], type) * flush(weight, type)), FloatType.F32);
      }
      return sum;
    };
  }

  /** {@code T(T(q·s) + T(b − z·s))}, with the factors themselves rounded first. */
  private static double weight(Term term, FloatType type) {
    double scale = type.round(term.scale());
    double shift = type.round(type.round(term.offset()) - type.round(term.zero()) * scale);
    return type.round(type.round(term.element() * scale) + shift);
  }

  private static int exponent(double value, FloatType type) {
    return Math.getExponent(Math.max(Math.abs(value), type.minNormal()));
  }

  private static double cut(double value, double step) {
    return Double.isFinite(value) ? value - value % step : value;
  }

  private static double flush(double value, FloatType type) {
    return Math.abs(value) < type.minNormal() ? 0 : value;
  }
}
