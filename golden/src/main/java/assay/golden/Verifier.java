package assay.golden;

import assay.golden.internal.oracle.WeightLevels;
import assay.reference.Backend;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.Input;
import assay.reference.KernelFaultException;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Weights;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Runs a product's stored weights on a backend and judges every output. Beside each ordinary input
 * it sends sparse probes, whose bounds are tight enough to show one wrong term at any K.
 */
public final class Verifier {
  /** One call on a stack of matrices has about this many outputs at most. */
  private static final int OUTPUTS_PER_CALL = 1 << 20;

  private final Backend backend;
  private final long seed;
  private final int threads;

  /** The oracle uses up to {@code threads}; the results do not depend on that. */
  public Verifier(Backend backend, long seed, int threads) {
    this.backend = backend;
    this.seed = seed;
    this.threads = threads;
  }

  /** Returns one result for each stored input, then one for each M in {@code seededRows}. */
  public List<Verification> verify(Product product, List<Input> stored, List<Integer> seededRows) {
    OptionalInt fixed = product.fixedRows();
    List<Integer> rows =
        fixed.isPresent() && !seededRows.isEmpty() ? List.of(fixed.getAsInt()) : seededRows;
    WatchedProduct prepared;
    try {
      prepared = WatchedProduct.prepare(backend, product);
    } catch (CannotCheckException | KernelFaultException e) {
      return Stream.concat(stored.stream().map(Input::rows), rows.stream())
          .map(m -> Round.unprepared(m, e))
          .toList();
    }
    try (prepared) {
      var levels = WeightLevels.sample(product);
      var results = new ArrayList<Verification>();
      for (Input input : stored) {
        results.add(new Round(product, prepared, levels, seed, threads).run(List.of(input), false));
      }
      for (int m : rows) {
        results.add(
            new Round(product, prepared, levels, seed, threads).run(blankCalls(product, m), true));
      }
      return results;
    }
  }

  /** Calls of M rows that between them reach every matrix of a stack, in shuffled order. */
  private List<Input> blankCalls(Product product, int rows) {
    if (rows < 1) {
      throw new BadInputException("M must be at least 1, not " + rows);
    }
    Weights weights = product.weights();
    DType dtype = product.type().dtype();
    if (weights.batch().rank() == 0) {
      return List.of(Input.of(weights, Tensor.zeros(dtype, Shape.of(rows, product.k()))));
    }
    List<Long> order =
        LongStream.range(0, weights.batch().count())
            .boxed()
            .collect(Collectors.toCollection(ArrayList::new));
    Collections.shuffle(order, new SplittableRandom(seed));
    Tensor x = Tensor.zeros(dtype, Shape.of(2, rows, product.k()));
    int perCall = Math.clamp(OUTPUTS_PER_CALL / ((long) rows * product.n()), 1, order.size());
    var calls = new ArrayList<Input>();
    for (int first = 0; first < order.size(); first += perCall) {
      long[] rhs = order.stream().skip(first).limit(perCall).mapToLong(i -> i).toArray();
      long[] lhs = LongStream.range(0, rhs.length).map(i -> (i + 1) % 2).toArray();
      Shape pairs = Shape.of(rhs.length);
      calls.add(
          Input.gather(
              weights,
              x,
              Tensor.ofIntegers(DType.U32, pairs, lhs),
              Tensor.ofIntegers(DType.U32, pairs, rhs)));
    }
    return calls;
  }
}
