package assay.golden.internal.oracle;

import assay.reference.Contract;
import assay.reference.Product;
import java.util.stream.IntStream;

/**
 * The magnitudes in a sample of a product's columns, from which generated activations are scaled.
 *
 * @param weight the largest finite weight
 * @param element the most that {@code |element| + |zero|} can be; 0 for dense weights
 */
public record WeightLevels(double weight, double element) {
  private static final int COLUMNS = 8;

  public static WeightLevels sample(Product product) {
    var column =
        new OracleColumn(product, Contract.DEFAULT.withWeights(Contract.WeightPrecision.EXACT));
    long matrices = product.weights().batch().count();
    double weight = 0;
    double element = 0;
    for (int i = 0; i < COLUMNS; i++) {
      column.read(matrices * i / COLUMNS, (int) ((long) product.n() * i / COLUMNS));
      if (column.finite) {
        weight =
            Math.max(
                weight,
                IntStream.range(0, product.k())
                    .mapToDouble(column.terms()::weight)
                    .map(Math::abs)
                    .max()
                    .orElse(0));
        element = Math.max(element, column.largestElement);
      }
    }
    return new WeightLevels(weight * Math.abs(product.alpha()), element);
  }
}
