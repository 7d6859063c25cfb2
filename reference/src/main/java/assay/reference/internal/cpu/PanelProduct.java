package assay.reference.internal.cpu;

import static assay.reference.internal.cpu.Activations.inTiles;
import static assay.reference.internal.cpu.Activations.padded;
import static assay.reference.simd.Lines.COLUMNS;
import static assay.reference.simd.Lines.TILE_ROWS;
import static assay.reference.simd.Lines.VECTORS;

import assay.reference.Contract;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.internal.cpu.simd.CodeKernels;
import assay.reference.internal.cpu.simd.FloatKernels;
import assay.reference.internal.cpu.simd.Strip;
import assay.reference.internal.cpu.simd.Strip.Lanes;
import assay.reference.support.Workers;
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

  /** A task's totals end here, and one more float takes the result of {@link Panels#fetch}. */
  private static final int SPARE = ROWS_PER_TASK * COLUMNS;

  private static final ThreadLocal<float[]> TOTALS =
      ThreadLocal.withInitial(() -> new float[SPARE + 1]);

  private final Product product;
  private final int threads;
  private final Panels panels;
  private final Strip[] strips;
  private final Strip[] stretches;
  private final Activations activations;
  private final Plan single;
  private final Plan tiled;

  public PanelProduct(Product product, int threads) {
    this.product = product;
    this.threads = threads;
    long work = product.weights().shape().count();
    panels = Panels.pack(product.weights(), threadsFor(work * Byte.SIZE));
    PanelLayout layout = panels.layout;
    strips = layout.strips().toArray(Strip[]::new);
    stretches = layout.stretches().toArray(Strip[]::new);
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
    if (inTiles(rows) > 0) {
      addTiles(start, x, xAt, inTiles(rows), totals);
    }
    for (int row = inTiles(rows); row < rows; row++) {
      addRow(start, x, xAt + row * activations.rowLength, totals, row * COLUMNS);
    }
    int first = panel * COLUMNS;
    int columns = Math.min(COLUMNS, product.n() - first);
    for (int row = 0; row < rows; row++) {
      for (int i = 0; i < columns; i++) {
        int place = row * COLUMNS + i;
        totals[place] =
            Runs.finish(product, totals[place], input.rhs(pair), firstRow + row, first + i);
      }
      long yRow = (long) pair * input.rows() + firstRow + row;
      y.writeFloats(yRow * product.n() + first, totals, row * COLUMNS, columns);
    }
  }

  private void addTiles(long panel, float[] x, int xAt, int rows, float[] totals) {
    int k = 0;
    for (Strip strip : stretches) {
      totals[SPARE] = (float) panels.fetch(panel, strip);
      for (int row = 0; row < rows; row += TILE_ROWS) {
        int from = xAt + row * activations.rowLength + k * TILE_ROWS;
        for (int column = 0; column < COLUMNS; column += COLUMNS / VECTORS) {
          int to = row * COLUMNS + column;
          long first = panel + (long) column * Integer.BYTES;
          if (strip.lanes().holdsCodes()) {
            CodeKernels.addTile(strip, panels.memory, first, x, from, totals, to);
          } else {
            FloatKernels.addTile(strip, panels.memory, first, x, from, totals, to);
          }
        }
      }
      k += strip.length();
    }
  }

  private void addRow(long panel, float[] x, int xAt, float[] totals, int to) {
    int from = xAt;
    for (Strip strip : strips) {
      if (strip.lanes().holdsCodes()) {
        CodeKernels.addRow(strip, panels.memory, panel, x, from, totals, to);
      } else if (strip.lanes() == Lanes.F32) {
        FloatKernels.addFullRow(strip, panels.memory, panel, x, from, totals, to);
      } else if (activations.scaled) {
        FloatKernels.addScaledRow(strip, panels.memory, panel, x, from, totals, to);
      } else {
        FloatKernels.addNarrowRow(strip, panels.memory, panel, x, from, totals, to);
      }
      from += strip.length();
    }
  }

  @Override
  public void close() {
    panels.close();
  }
}
