package assay.golden.internal.oracle;

import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.support.Workers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.TreeMap;

/**
 * One pass over a product's weights, which decodes each column once for every row that needs it.
 */
public final class OraclePass {
  private static final int COLUMNS_PER_TASK = 32;

  /** A thread is worth waking for about this many terms. */
  private static final int TERMS_PER_THREAD = 1 << 18;

  /** One row of outputs, which starts at {@code start}. */
  private record Job(ActivationRow x, int row, ErrorModel model, Outputs outputs, int start) {}

  private OraclePass() {}

  public static List<Outputs> run(
      Product product, Contract contract, FloatType outputType, List<Input> inputs, int threads) {
    var answers = new ArrayList<Outputs>();
    var jobsByMatrix = new TreeMap<Integer, List<Job>>();
    var sample = new OracleColumn(product, contract);
    long terms = 0;
    for (Input input : inputs) {
      var model = new ErrorModel(product, contract, outputType, input.rows());
      var second = new SecondPass(product, contract, model, new ArrayList<>(), threads);
      var outputs = new Outputs(input.outputShape(), second);
      var rows = new HashMap<Integer, ActivationRow>();
      for (int pair = 0; pair < input.pairs(); pair++) {
        // The outputs of an absent expert stay zero, and so do their bounds.
        int matrix = Math.max(input.index(pair), 0);
        List<Job> jobs =
            input.isAbsent(pair)
                ? new ArrayList<>()
                : jobsByMatrix.computeIfAbsent(matrix, _ -> new ArrayList<>());
        for (int row = 0; row < input.rows(); row++) {
          ActivationRow x =
              rows.computeIfAbsent(
                  input.lhs(pair) * input.rows() + row, i -> sample.activations(input.x(), i));
          second.rows().add(new SecondPass.Row(x, matrix, row));
          jobs.add(new Job(x, row, model, outputs, (pair * input.rows() + row) * product.n()));
        }
      }
      answers.add(outputs);
      terms += outputs.shape.count() * product.k();
    }
    var matrices = List.copyOf(jobsByMatrix.entrySet());
    int blocks = Math.ceilDiv(product.n(), COLUMNS_PER_TASK);
    Workers.run(
        Math.clamp(terms / TERMS_PER_THREAD, 1, Math.max(threads, 1)),
        (long) matrices.size() * blocks,
        () -> {
          var column = new OracleColumn(product, contract);
          return task -> {
            var one = matrices.get((int) (task / blocks));
            int first = (int) (task % blocks) * COLUMNS_PER_TASK;
            for (int n = first; n < Math.min(first + COLUMNS_PER_TASK, product.n()); n++) {
              column.read(one.getKey(), n);
              for (Job job : one.getValue()) {
                double bias = product.beta() * (double) product.bias(one.getKey(), job.row, n);
                job.model.answer(job.x, column, bias, job.outputs, job.start + n);
              }
            }
          };
        });
    return answers;
  }
}
