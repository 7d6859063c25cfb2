package assay.reference.internal.cpu;

import static assay.reference.internal.simd.Lines.COLUMNS;
import static assay.reference.internal.simd.Lines.TILE_ROWS;
import static assay.reference.internal.simd.Lines.VECTORS;

import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.internal.Workers;
import assay.reference.internal.cpu.Strip.Lanes;
import assay.reference.internal.simd.CodeKernels;
import assay.reference.internal.simd.FloatKernels;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The twin of {@link ScalarProduct}: cuts a call into tasks for the vector kernels. */
public final class PanelProduct implements PreparedProduct {
  private static final int ROWS_PER_TASK = 8 * TILE_ROWS;

  /** A tile takes about as long as this many single rows, so fewer are not padded to one. */
  private static final int ROWS_FOR_A_TILE = 5;

  /** Waking a thread costs about as much as this many multiply-adds. */
  private static final long WORK_PER_THREAD = 1 << 21;

  /** A thread keeps activations of up to this many floats for its next call. */
  private static final int KEPT_ACTIVATIONS = 1 << 22;

  private static final ThreadLocal<Scratch> SCRATCH = ThreadLocal.withInitial(Scratch::new);

  private static final class Scratch {
    final float[] totals = new float[ROWS_PER_TASK * COLUMNS];
    private float[] activations = new float[0];

    float[] activations(int length) {
      float[] array = activations.length < length ? new float[length] : activations;
      if (length <= KEPT_ACTIVATIONS) {
        activations = array;
      }
      return array;
    }
  }

  private final Product product;
  private final int threads;
  private final Panels panels;
  private final PanelLayout layout;
  private final Plan single;
  private final Plan tiled;

  private final int rowLength;

  /** Whether single rows carry the factor that the weights lack, which x must have room for. */
  private final boolean scalesX;

  public PanelProduct(Product product, int threads) {
    this.product = product;
    this.threads = threads;
    long work = product.weights().shape().count();
    panels = Panels.pack(product.weights(), threadsFor(work * Byte.SIZE));
    layout = panels.layout;
    rowLength = layout.rowLength();
    Lanes lanes = layout.weights().lanes();
    scalesX =
        lanes.bits() == Short.SIZE
            && product.type().maxFinite() * FloatKernels.factor(lanes) <= Float.MAX_VALUE;
    Contract contract = new Runs(product.weights()).contract();
    single = new Plan(kernel("gemv", lanes), "few rows: one at a time", contract);
    tiled = new Plan(kernel("gemm", lanes), "tiles of rows share each weight", contract);
  }

  /** Every name that a plan can have. */
  public static Set<String> kernels() {
    return Arrays.stream(Lanes.values())
        .flatMap(lanes -> Stream.of(kernel("gemv", lanes), kernel("gemm", lanes)))
        .collect(Collectors.toUnmodifiableSet());
  }

  private static String kernel(String kind, Lanes lanes) {
    return "vector_" + kind + "_" + lanes.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public Product product() {
    return product;
  }

  @Override
  public Plan plan(Workload workload) {
    return workload.rows() < ROWS_FOR_A_TILE ? single : tiled;
  }

  @Override
  public void multiply(Input input, Tensor y) {
    product.check(input, y);
    float[] x = widen(input);
    int rowBlocks = Math.ceilDiv(input.rows(), ROWS_PER_TASK);
    long tasks = (long) input.pairs() * rowBlocks * panels.perMatrix;
    LongConsumer worker =
        task -> {
          long block = task / panels.perMatrix;
          int firstRow = (int) (block % rowBlocks) * ROWS_PER_TASK;
          compute(
              input, x, y, (int) (block / rowBlocks), firstRow, (int) (task % panels.perMatrix));
        };
    Workers.run(threadsFor(y.count() * product.k()), tasks, () -> worker);
  }

  private int threadsFor(long work) {
    return Math.clamp(work / WORK_PER_THREAD, 1, threads);
  }

  /** The rows of a matrix of x that go in tiles, the last one's padding included. */
  private static int inTiles(int rows) {
    return (rows + TILE_ROWS - ROWS_FOR_A_TILE) / TILE_ROWS * TILE_ROWS;
  }

  private static int padded(int rows) {
    return Math.max(rows, inTiles(rows));
  }

  /** Each matrix of x becomes tiles of interleaved rows, followed by the rows left over. */
  private float[] widen(Input input) {
    int rows = input.rows();
    long matrices = input.x().shape().size(0);
    if ((matrices * padded(rows) + 1) * rowLength > Integer.MAX_VALUE / 2) {
      throw new CannotCheckException("x is too large for one call: " + input.x());
    }
    int spare = (int) matrices * padded(rows) * rowLength;
    float[] wide = SCRATCH.get().activations(spare + rowLength);
    for (int matrix = 0; matrix < matrices; matrix++) {
      for (int row = 0; row < padded(rows); row++) {
        // A tile is padded with copies of the last row, whose outputs nobody reads.
        long source = (long) matrix * rows + Math.min(row, rows - 1);
        int place = matrix * padded(rows) + row;
        if (row >= inTiles(rows)) {
          widenRow(input.x(), source, wide, place * rowLength);
          scale(wide, place * rowLength);
          continue;
        }
        widenRow(input.x(), source, wide, spare);
        int first = (place - row % TILE_ROWS) * rowLength + row % TILE_ROWS;
        for (int k = 0; k < rowLength; k++) {
          wide[first + k * TILE_ROWS] = wide[spare + k];
        }
      }
    }
    return wide;
  }

  private void widenRow(Tensor x, long row, float[] wide, int start) {
    int k = product.k();
    x.readFloats(row * k, wide, start, k);
    Arrays.fill(wide, start + k, start + rowLength, 0);
    Strip weights = layout.weights();
    for (int run = 0; layout.offsets() != null && run < weights.runs(); run++) {
      int from = start + run * weights.run();
      wide[start + weights.length() + run] = Runs.sum(wide, from, from + weights.run());
    }
  }

  private void scale(float[] wide, int start) {
    if (scalesX) {
      float factor = FloatKernels.factor(layout.weights().lanes());
      for (int k = start; k < start + rowLength; k++) {
        wide[k] *= factor;
      }
    }
  }

  private void compute(Input input, float[] x, Tensor y, int pair, int firstRow, int panel) {
    float[] totals = SCRATCH.get().totals;
    int rows = Math.min(ROWS_PER_TASK, input.rows() - firstRow);
    int xAt = (input.lhs(pair) * padded(input.rows()) + firstRow) * rowLength;
    long start = panels.start(input.rhs(pair), panel);
    Arrays.fill(totals, 0, padded(rows) * COLUMNS, 0);
    add(layout.weights(), start, x, xAt, 0, rows, totals);
    Strip offsets = layout.offsets();
    if (offsets != null) {
      add(offsets, start, x, xAt, layout.weights().length(), rows, totals);
    }
    int first = panel * COLUMNS;
    int columns = Math.min(COLUMNS, product.n() - first);
    for (int row = 0; row < rows; row++) {
      for (int i = 0; i < columns; i++) {
        int place = row * COLUMNS + i;
        totals[place] = Runs.finish(product, totals[place], firstRow + row, first + i);
      }
      long yRow = (long) pair * input.rows() + firstRow + row;
      y.writeFloats(yRow * product.n() + first, totals, row * COLUMNS, columns);
    }
  }

  /** Multiplies a strip by the activations from {@code k} on, in every row. */
  private void add(Strip strip, long panel, float[] x, int xAt, int k, int rows, float[] totals) {
    boolean codes = strip.lanes().holdsCodes();
    int row = 0;
    for (; row < inTiles(rows); row += TILE_ROWS) {
      int from = xAt + row * rowLength + k * TILE_ROWS;
      for (int column = 0; column < COLUMNS; column += COLUMNS / VECTORS) {
        int to = row * COLUMNS + column;
        long first = panel + (long) column * Integer.BYTES;
        if (codes) {
          CodeKernels.addTile(strip, panels.memory, first, x, from, totals, to);
        } else {
          FloatKernels.addTile(strip, panels.memory, first, x, from, totals, to);
        }
      }
    }
    for (; row < rows; row++) {
      int from = xAt + row * rowLength + k;
      if (codes) {
        CodeKernels.addRow(strip, panels.memory, panel, x, from, totals, row * COLUMNS);
      } else if (strip.lanes() == Lanes.F32) {
        FloatKernels.addFullRow(strip, panels.memory, panel, x, from, totals, row * COLUMNS);
      } else if (scalesX) {
        FloatKernels.addScaledRow(strip, panels.memory, panel, x, from, totals, row * COLUMNS);
      } else {
        FloatKernels.addNarrowRow(strip, panels.memory, panel, x, from, totals, row * COLUMNS);
      }
    }
  }

  @Override
  public void close() {
    panels.close();
  }
}
