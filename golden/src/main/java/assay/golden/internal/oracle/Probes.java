package assay.golden.internal.oracle;

import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Sums;
import assay.reference.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntPredicate;
import java.util.stream.LongStream;

/**
 * Sparse activations for weights that cannot be chosen. A bound grows with the square of the number
 * of terms, so a short window of ±1 shows one wrong term where a full row cannot; and where the
 * weights let every sum be exact, the oracle demands equality.
 */
public final class Probes {
  /** Products are probed more finely while that costs fewer multiply-adds than this. */
  private static final long SPARE_WORK = 1 << 23;

  private static final int SPARE_CALLS = 16;
  private static final int ONE_HOT_ROWS = 4;
  private static final int LONGEST_RUN = 1 << 16;

  /** Terms that cancel must be far larger than the bias, beside which their remainder shows. */
  private static final int CANCELLING_GAIN = 64;

  /** Among this many columns, some weight at each k is all but sure to be a large one. */
  private static final int MANY_COLUMNS = 64;

  /** Terms this far apart meet in one lane of most kernels, and so test the type of its sum. */
  private static final int[] STRIDES = {256, 32};

  private final Product product;
  private final Input call;
  private final long seed;
  private final int k;
  private final int rows;
  private final double amplitude;

  /** What stands for 1 in a window: the amplitude, or near it, so that a quantizer keeps it. */
  private final double one;

  private final double gaussianAmplitude;
  private final double largestTerm;
  private final int window;
  private final int windows;

  /** The windows in one {@link #run}. */
  private final int runWindows;

  private final boolean everyRow;
  private final boolean hidesSums;
  private final List<RowFiller> fillers = new ArrayList<>();

  private interface RowFiller {
    void fill(int row, float[] x, SplittableRandom random);
  }

  /** The probes have the shape and the pairs of {@code call}. */
  public Probes(Product product, Contract contract, Input call, WeightLevels levels, long seed) {
    this.product = product;
    this.call = call;
    this.seed = seed;
    k = product.k();
    rows = call.rows();
    amplitude = amplitude(product, contract, levels, termOverBias(product, contract));
    one = new KeptActivations(contract.activations()).one() * amplitude;
    gaussianAmplitude = amplitude(product, contract, levels, 1);
    long spareCalls = Math.min(SPARE_CALLS, SPARE_WORK / (call.outputShape().count() * k));
    int widest =
        Integer.highestOneBit((int) Math.sqrt(1 / (64 * ErrorModel.step(contract.sums()))));
    window =
        Math.clamp(
            Math.ceilDiv(k, Math.max(spareCalls, 1)),
            1,
            Math.min(widest, widestForWeights(product, contract)));
    windows = Math.ceilDiv(k, window);
    largestTerm = amplitude * levels.weight();
    runWindows = Math.max(1, longestRun(product, contract) / window);
    hidesSums =
        new WeightSlack(product, contract).narrows() && contract.sums() == Sums.F32 && k > 1;

    // A window goes to every row, unless comparing the rows with each other takes fewer calls.
    int comparing = Math.ceilDiv(windows, rows) + Math.ceilDiv(windows, runWindows) * callsPerRun();
    everyRow = windows <= Math.max(spareCalls, comparing);
    for (int first = 0; first < windows; first += everyRow ? 1 : rows) {
      int start = first;
      fillers.add(
          (row, x, random) -> signs(x, (start + row) % windows * window, 1, window, random));
    }
    addRows(ONE_HOT_ROWS, this::oneHot);
    addRows(
        STRIDES.length,
        (i, x, random) ->
            signs(x, random.nextInt(Math.min(k, STRIDES[i])), STRIDES[i], widest, random));
    if (product.biases() != null) {
      // With no terms to hide behind, even a tiny bias must be there.
      fillers.add((_, _, _) -> {});
    }
  }

  /**
   * A rounded weight may lose 2u of its size, which is about twice the largest weight. So 1/(16u)
   * of them may lose a quarter of that weight together, and more would hide a whole term.
   */
  private static int widestForWeights(Product product, Contract contract) {
    double roundoff =
        new Coarsening(product, contract).termRoundoff()
            + (new WeightSlack(product, contract).narrows() ? product.type().unitRoundoff() : 0);
    return roundoff == 0
        ? Integer.MAX_VALUE
        : (int) (1 / ((product.n() < MANY_COLUMNS ? 64 : 16) * roundoff));
  }

  /**
   * The most terms of ±1 whose sum still has a step of a quarter of one term. Among many columns,
   * some sums are far smaller than most.
   */
  private static int longestRun(Product product, Contract contract) {
    double roundoff = Math.max(product.type().unitRoundoff(), contract.sums().unitRoundoff());
    double terms = Math.pow((product.n() < MANY_COLUMNS ? 8 : 2) * roundoff, -2);
    return (int) Math.min(terms, LONGEST_RUN);
  }

  /** How large a term must be for the final rounding not to lose it beside the bias. */
  private static double termOverBias(Product product, Contract contract) {
    Tensor bias = product.biases();
    if (bias == null) {
      return 1;
    }
    double largest =
        LongStream.range(0, bias.count())
            .mapToDouble(i -> Math.abs(product.beta() * bias.getDouble(i)))
            .filter(Double::isFinite)
            .max()
            .orElse(0);
    // Leaves room for the widest window, whose terms' parts may be a few times their size.
    double room =
        Math.min(product.type().maxFinite(), contract.sums().container().maxFinite()) / 4096;
    return Math.clamp(largest / 4, 1, room);
  }

  /** A power of two that brings the largest terms near {@code term}, if no sum can overflow. */
  private static double amplitude(
      Product product, Contract contract, WeightLevels levels, double term) {
    double wanted = levels.weight() > 0 ? term / levels.weight() : 1;
    int summed = Math.min(product.k(), Math.max(product.weights().format().group(), 256));
    double safe =
        contract.sums().container().maxFinite() / (16.0 * summed * Math.max(levels.element(), 1));
    int reach =
        new KeptActivations(contract.activations()).hasF16Range()
            ? 6
            : product.type() == FloatType.F16 ? 10 : 100;
    return Math.scalb(1.0, Math.clamp(Math.getExponent(Math.min(wanted, safe)), -reach, reach));
  }

  /** Adds calls for {@code count} numbered rows; the rows left over stay zero. */
  private void addRows(int count, RowFiller filler) {
    for (int first = 0; first < count; first += rows) {
      int start = first;
      fillers.add(
          (row, x, random) -> {
            if (start + row < count) {
              filler.fill(start + row, x, random);
            }
          });
    }
  }

  private void signs(float[] x, int from, int stride, int most, SplittableRandom random) {
    for (int i = 0; i < most && from + i * stride < k; i++) {
      x[from + i * stride] = (float) (random.nextBoolean() ? one : -one);
    }
  }

  private void bothEnds(float[] x, SplittableRandom random) {
    int half = Math.min(Math.ceilDiv(window, 2), k);
    signs(x, 0, 1, half, random);
    signs(x, k - half, 1, half, random);
  }

  /** Uses every bit of the activation type, which a kernel that narrows x loses. */
  private void oneHot(int number, float[] x, SplittableRandom random) {
    int place = number == 0 ? k - 1 : number == 1 ? 0 : random.nextInt(k);
    x[place] = (float) (amplitude * random.nextDouble(1, 2));
  }

  public int count() {
    return fillers.size();
  }

  public Input get(int index) {
    return build(index, fillers.get(index));
  }

  /** The runs that cover K, or none if every row gets every window anyway. */
  public int runs() {
    return everyRow ? 0 : Math.ceilDiv(windows, runWindows);
  }

  /** One with all rows, and one for each bit of a row's number. */
  public int callsPerRun() {
    return 1 + Integer.SIZE - Integer.numberOfLeadingZeros(rows - 1);
  }

  /** The same long run of ±1 in each of the given rows. */
  public Input run(int number, IntPredicate given) {
    int length = runWindows * window;
    return build(
        -4,
        (row, x, _) -> {
          if (given.test(row)) {
            signs(x, number * length, 1, length, new SplittableRandom(seed + number));
          }
        });
  }

  public int windowsIn(int run) {
    return Math.min(runWindows, windows - run * runWindows);
  }

  /** One of the {@link #windowsIn} probes that give each row each window of a run. */
  public Input window(int run, int index) {
    int first = run * runWindows;
    return build(
        count() + first + index,
        (row, x, random) ->
            signs(x, (first + (index + row) % windowsIn(run)) * window, 1, window, random));
  }

  public double largestTerm() {
    return largestTerm;
  }

  /** Whether the allowance for rounded weights would cover a sum in the activation type too. */
  public boolean hidesSums() {
    return hidesSums;
  }

  /** The size of activations whose terms are to cancel. */
  public double cancellingAmplitude() {
    return Math.min(
        CANCELLING_GAIN * amplitude,
        Math.scalb(1.0, Math.getExponent(product.type().maxFinite()) - 4));
  }

  /** One probe for both ends of K, where most faults lie. */
  public Input edges() {
    return build(-2, (_, x, random) -> bothEnds(x, random));
  }

  /** The probe with the tightest bounds of all. */
  public Input lastTerm() {
    return build(-3, (_, x, random) -> oneHot(0, x, random));
  }

  /** An ordinary, full input. */
  public Input gaussian() {
    return build(
        -1,
        (_, x, random) -> {
          for (int i = 0; i < k; i++) {
            x[i] = (float) (gaussianAmplitude * random.nextGaussian());
          }
        });
  }

  private Input build(int index, RowFiller filler) {
    var random = new SplittableRandom(seed + 1_000_003L * index + 7919L * rows);
    Tensor x = Tensor.zeros(product.type().dtype(), call.x().shape());
    float[] values = new float[k];
    for (long row = 0; row < x.count() / k; row++) {
      Arrays.fill(values, 0);
      filler.fill((int) (row % rows), values, random);
      x.writeFloats(row * k, values, 0, k);
    }
    return call.withX(x);
  }
}
