package assay.reference.internal.cpu;

import static assay.reference.internal.simd.PanelKernels.COLUMNS;
import static assay.reference.internal.simd.PanelKernels.LINE;
import static assay.reference.internal.simd.PanelKernels.TILE_ROWS;

import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.internal.Workers;
import assay.reference.internal.simd.PanelKernels;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The twin of {@link ScalarProduct}: cuts a call into tasks for the vector kernels. */
public final class PanelProduct implements PreparedProduct {
  private static final int ROWS_PER_TASK = 64;

  /** Waking a thread costs about as much as this many multiply-adds. */
  private static final long WORK_PER_THREAD = 1 << 21;

  /** A thread keeps activations of up to this many floats for its next call. */
  private static final int KEPT_ACTIVATIONS = 1 << 22;

  private static final ThreadLocal<Scratch> SCRATCH = ThreadLocal.withInitial(Scratch::new);

  private static final class Scratch {
    /** Room for the longest run, or for as many shorter ones with their scales. */
    final MemorySegment floats = Arena.ofAuto().allocate(2L * Runs.LONGEST * LINE, LINE);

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

  /** A row of activations is padded to whole runs, and followed by the sum of each. */
  private final int rowStride;

  public PanelProduct(Product product, int threads) {
    var runs = new Runs(product.weights());
    this.product = product;
    this.threads = threads;
    long work = product.weights().shape().count();
    panels = Panels.pack(product.weights(), PanelLayout.of(runs), threadsFor(work * Byte.SIZE));
    layout = panels.layout;
    rowStride = layout.paddedK() + (layout.hasOffsets() ? layout.runs() : 0);
    single =
        new Plan(kernel("gemv", layout.lanes()), "one row: unpack in registers", runs.contract());
    tiled = new Plan(kernel("gemm", layout.lanes()), "several rows: unpack once", runs.contract());
  }

  /** Every name that a plan can have. */
  public static Set<String> kernels() {
    return Arrays.stream(PanelLayout.Lanes.values())
        .flatMap(lanes -> Stream.of(kernel("gemv", lanes), kernel("gemm", lanes)))
        .collect(Collectors.toUnmodifiableSet());
  }

  private static String kernel(String kind, PanelLayout.Lanes lanes) {
    return "vector_" + kind + "_" + lanes.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public Product product() {
    return product;
  }

  @Override
  public Plan plan(Workload workload) {
    return workload.rows() == 1 ? single : tiled;
  }

  @Override
  public void multiply(Input input, Tensor y) {
    product.check(input, y);
    float[] x = widen(input.x());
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

  private float[] widen(Tensor x) {
    int k = product.k();
    long rows = x.count() / k;
    if (rows * rowStride > Integer.MAX_VALUE / 2) {
      throw new CannotCheckException("x is too large for one call: " + x);
    }
    float[] wide = SCRATCH.get().activations((int) rows * rowStride);
    for (int row = 0; row < rows; row++) {
      int start = row * rowStride;
      x.readFloats((long) row * k, wide, start, k);
      Arrays.fill(wide, start + k, start + layout.paddedK(), 0);
      for (int run = 0; layout.hasOffsets() && run < layout.runs(); run++) {
        int from = start + run * layout.run();
        wide[start + layout.paddedK() + run] = Runs.sum(wide, from, from + layout.run());
      }
    }
    return wide;
  }

  private void compute(Input input, float[] x, Tensor y, int pair, int firstRow, int panel) {
    Scratch scratch = SCRATCH.get();
    float[] totals = scratch.totals;
    int rows = Math.min(ROWS_PER_TASK, input.rows() - firstRow);
    int xAt = (input.lhs(pair) * input.rows() + firstRow) * rowStride;
    long at = panels.start(input.rhs(pair), panel);
    Arrays.fill(totals, 0, rows * COLUMNS, 0);
    if (rows == 1 && layout.lanes() != PanelLayout.Lanes.F32) {
      PanelKernels.addPacked(layout, panels.memory, at, x, xAt, totals);
    } else {
      addInChunks(at, x, xAt, rows, scratch);
    }
    if (layout.hasOffsets()) {
      long offsets = at + layout.offsetsLine() * LINE;
      addRun(panels.memory, offsets, layout.runs(), x, xAt + layout.paddedK(), rows, totals);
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

  /** Unpacks each run once, into scratch that stays in the first-level cache, for all the rows. */
  private void addInChunks(long panel, float[] x, int xAt, int rows, Scratch scratch) {
    long runBytes = (long) layout.linesPerRun() * LINE;
    for (int run = 0; run < layout.runs(); run++) {
      long at = panel + run * runBytes;
      int from = xAt + run * layout.run();
      if (layout.lanes() == PanelLayout.Lanes.F32) {
        addRun(panels.memory, at, layout.run(), x, from, rows, scratch.totals);
      } else {
        PanelKernels.unpackRun(layout, panels.memory, at, scratch.floats);
        addRun(scratch.floats, 0, layout.run(), x, from, rows, scratch.totals);
      }
    }
  }

  private void addRun(
      MemorySegment floats, long at, int length, float[] x, int xAt, int rows, float[] totals) {
    int row = 0;
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS) {
      PanelKernels.addTile(floats, at, length, x, xAt + row * rowStride, rowStride, totals, row);
    }
    for (; row < rows; row++) {
      PanelKernels.addRow(floats, at, length, x, xAt + row * rowStride, totals, row);
    }
  }

  @Override
  public void close() {
    panels.close();
  }
}
