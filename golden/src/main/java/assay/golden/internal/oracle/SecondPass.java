package assay.golden.internal.oracle;

import assay.reference.Contract;
import assay.reference.Product;
import assay.reference.support.Workers;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Reads the weights again for the outputs of one call that need a closer look. That costs several
 * times what the first pass does, and few outputs of a sound kernel need it.
 */
record SecondPass(
    Product product, Contract contract, ErrorModel model, List<Row> rows, int threads) {
  private static final int OUTPUTS_PER_TASK = 64;
  private static final int TERMS_PER_THREAD = 1 << 16;

  /** One row of outputs: its activations, its matrix of the stack, and its number in M. */
  record Row(ActivationRow x, int matrix, int number) {}

  private interface Visitor {
    void visit(int place, ActivationRow x, OracleColumn column, double bias);
  }

  Allowance[] allowances(int[] indices) {
    var allowances = new Allowance[indices.length];
    visit(
        indices,
        () -> {
          var error = new PlausibleError(model);
          return (place, x, column, bias) -> allowances[place] = error.of(x, column, bias);
        });
    return allowances;
  }

  /** The exact outputs of weights that are rounded in this way. */
  double[] values(int[] indices, WeightRounding rounding) {
    double[] values = new double[indices.length];
    visit(
        indices,
        () ->
            (place, x, column, bias) -> {
              double sum = 0;
              for (int i = 0; i < Math.min(x.values.length, product.k() - x.from); i++) {
                sum +=
                    x.values[i]
                        * rounding.weight(column.stored, x.from + i, product.types().working());
              }
              values[place] = model.alpha * sum + bias;
            });
    return values;
  }

  /** What each of the usual ways to narrow or quantize x adds to these outputs, by way. */
  double[][] changes(int[] indices) {
    double[][] changes = new double[Coarsening.WAYS][indices.length];
    visit(
        indices,
        () ->
            (place, x, column, _) -> {
              List<Double> byWay = model.coarsening.of(x, column).changes();
              for (int way = 0; way < byWay.size(); way++) {
                changes[way][place] = model.alpha * byWay.get(way);
              }
            });
    return changes;
  }

  /** Tells the columns of a stack apart. */
  long columnOf(int index) {
    return (long) rows.get(index / product.n()).matrix * product.n() + index % product.n();
  }

  private void visit(int[] indices, Supplier<Visitor> visitors) {
    if (indices.length == 0) {
      return;
    }
    Integer[] places = IntStream.range(0, indices.length).boxed().toArray(Integer[]::new);
    Arrays.sort(places, Comparator.comparingLong(place -> columnOf(indices[place])));
    Workers.run(
        Math.clamp((long) indices.length * product.k() / TERMS_PER_THREAD, 1, Math.max(threads, 1)),
        Math.ceilDiv(indices.length, OUTPUTS_PER_TASK),
        () -> {
          var column = new OracleColumn(product, contract);
          Visitor visitor = visitors.get();
          return task -> {
            long loaded = -1;
            int first = (int) task * OUTPUTS_PER_TASK;
            for (int i = first; i < Math.min(first + OUTPUTS_PER_TASK, places.length); i++) {
              int index = indices[places[i]];
              Row row = rows.get(index / product.n());
              int n = index % product.n();
              if (columnOf(index) != loaded) {
                loaded = columnOf(index);
                column.read(row.matrix, n);
                column.terms();
              }
              double bias = product.beta() * (double) product.bias(row.matrix, row.number, n);
              visitor.visit(places[i], row.x, column, bias);
            }
          };
        });
  }
}
