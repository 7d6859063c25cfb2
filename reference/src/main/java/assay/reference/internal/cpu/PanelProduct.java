package assay.reference.internal.cpu;

import static assay.reference.internal.simd.FloatKernels.TILE_ROWS;
import static assay.reference.internal.simd.Lines.COLUMNS;
import static assay.reference.internal.simd.Lines.LINE;

import assay.reference.CannotCheckException;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.internal.Workers;
import assay.reference.internal.simd.CodeKernels;
import assay.reference.internal.simd.FloatKernels;
import assay.reference.internal.simd.NarrowFloatKernels;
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
    /** One run, unpacked. It stays in the first-level cache while every row uses it. */
    final MemorySegment lines = Arena.ofAuto().allocate((long) Runs.LONGEST * LINE, LINE);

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

  /** Each matrix of x becomes tiles of four interleaved rows, followed by the rows left over. */
  private float[] widen(Input input) {
    long rows = input.x().shape().size(0) * input.rows();
    if ((rows + 1) * rowStride > Integer.MAX_VALUE / 2) {
      throw new CannotCheckException("x is too large for one call: " + input.x());
    }
    int spare = (int) rows * rowStride;
    float[] wide = SCRATCH.get().activations(spare + rowStride);
    for (int row = 0; row < rows; row++) {
      int inMatrix = row % input.rows();
      if (inMatrix >= input.rows() / TILE_ROWS * TILE_ROWS) {
        widenRow(input.x(), row, wide, row * rowStride);
        continue;
      }
      widenRow(input.x(), row, wide, spare);
      int first = (row - inMatrix % TILE_ROWS) * rowStride + inMatrix % TILE_ROWS;
      for (int k = 0; k < rowStride; k++) {
        wide[first + k * TILE_ROWS] = wide[spare + k];
      }
    }
    return wide;
  }

  private void widenRow(Tensor x, long row, float[] wide, int start) {
    int k = product.k();
    x.readFloats(row * k, wide, start, k);
    Arrays.fill(wide, start + k, start + layout.paddedK(), 0);
    for (int run = 0; layout.hasOffsets() && run < layout.runs(); run++) {
      int from = start + run * layout.run();
      wide[start + layout.paddedK() + run] = Runs.sum(wide, from, from + layout.run());
    }
  }

  private void compute(Input input, float[] x, Tensor y, int pair, int firstRow, int panel) {
    Scratch scratch = SCRATCH.get();
    float[] totals = scratch.totals;
    int rows = Math.min(ROWS_PER_TASK, input.rows() - firstRow);
    int xAt = (input.lhs(pair) * input.rows() + firstRow) * rowStride;
    long start = panels.start(input.rhs(pair), panel);
    Arrays.fill(totals, 0, rows * COLUMNS, 0);
    if (rows > 1 || layout.lanes() == PanelLayout.Lanes.F32) {
      addRuns(start, x, xAt, rows, scratch);
    } else if (layout.lanes().holdsCodes()) {
      CodeKernels.addRow(layout, panels.memory, start, x, xAt, totals);
    } else {
      NarrowFloatKernels.addRow(layout, panels.memory, start, x, xAt, totals);
    }
    if (layout.hasOffsets()) {
      long offsets = start + layout.offsetsLine() * LINE;
      long ones = start + layout.onesLine() * LINE;
      addLines(panels.memory, offsets, layout.runs(), ones, x, xAt, layout.paddedK(), rows, totals);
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

  private void addRuns(long start, float[] x, int xAt, int rows, Scratch scratch) {
    for (int run = 0; run < layout.runs(); run++) {
      MemorySegment lines = scratch.lines;
      long at = 0;
      if (layout.lanes() == PanelLayout.Lanes.F32) {
        lines = panels.memory;
        at = start + layout.weightsLine(run) * LINE;
      } else if (layout.lanes().holdsCodes()) {
        CodeKernels.unpack(layout, panels.memory, start, run, lines);
      } else {
        NarrowFloatKernels.unpack(layout, panels.memory, start, run, lines);
      }
      long scales = start + layout.scalesLine(run) * LINE;
      addLines(lines, at, layout.run(), scales, x, xAt, run * layout.run(), rows, scratch.totals);
    }
  }

  /** Multiplies {@code count} fp32 lines by the activations from {@code k} on, in every row. */
  private void addLines(
      MemorySegment lines,
      long at,
      int count,
      long scales,
      float[] x,
      int xAt,
      int k,
      int rows,
      float[] totals) {
    int row = 0;
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS) {
      int from = xAt + row * rowStride + k * TILE_ROWS;
      FloatKernels.addTile(lines, at, count, panels.memory, scales, x, from, totals, row * COLUMNS);
    }
    for (; row < rows; row++) {
      int from = xAt + row * rowStride + k;
      FloatKernels.addRow(lines, at, count, panels.memory, scales, x, from, totals, row * COLUMNS);
    }
  }

  @Override
  public void close() {
    panels.close();
  }
}
