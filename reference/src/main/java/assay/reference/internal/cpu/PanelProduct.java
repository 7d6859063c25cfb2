package assay.reference.internal.cpu;

import static assay.reference.internal.cpu.Activations.inTiles;
import static assay.reference.internal.cpu.Activations.padded;
import static assay.reference.internal.simd.Lines.COLUMNS;
import static assay.reference.internal.simd.Lines.TILE_ROWS;
import static assay.reference.internal.simd.Lines.VECTORS;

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

  /** Waking a thread costs about as much as this many multiply-adds. */
  private static final long WORK_PER_THREAD = 1 << 21;

  private static final ThreadLocal<float[]> TOTALS =
      ThreadLocal.withInitial(() -> new float[ROWS_PER_TASK * COLUMNS]);

  private final Product product;
  private final int threads;
  private final Panels panels;
  private final PanelLayout layout;
  private final Activations activations;
  private final Plan single;
  private final Plan tiled;

  public PanelProduct(Product product, int threads) {
    this.product = product;
    this.threads = threads;
    long work = product.weights().shape().count();
    panels = Panels.pack(product.weights(), threadsFor(work * Byte.SIZE));
    layout = panels.layout;
    activations = new Activations(product, layout);
    Lanes lanes = layout.weights().lanes();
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
    return inTiles(workload.rows()) == 0 ? single : tiled;
  }

  @Override
  public void multiply(Input input, Tensor y) {
    product.check(input, y);
    float[] x = activations.widen(input);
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

  private void compute(Input input, float[] x, Tensor y, int pair, int firstRow, int panel) {
    float[] totals = TOTALS.get();
    int rows = Math.min(ROWS_PER_TASK, input.rows() - firstRow);
    int xAt = (input.lhs(pair) * padded(input.rows()) + firstRow) * activations.rowLength;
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
      int from = xAt + row * activations.rowLength + k * TILE_ROWS;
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
      int from = xAt + row * activations.rowLength + k;
      if (codes) {
        CodeKernels.addRow(strip, panels.memory, panel, x, from, totals, row * COLUMNS);
      } else if (strip.lanes() == Lanes.F32) {
        FloatKernels.addFullRow(strip, panels.memory, panel, x, from, totals, row * COLUMNS);
      } else if (activations.scaled) {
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
