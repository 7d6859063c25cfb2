package assay.reference.internal.cpu;

import static assay.reference.simd.Lines.COLUMNS;
import static assay.reference.simd.Lines.TILE_ROWS;

import assay.reference.Contract;
import assay.reference.Input;
import assay.reference.Plan;
import assay.reference.PreparedProduct;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Workload;
import assay.reference.internal.cpu.simd.Strip.Lanes;
import assay.reference.simd.Codec;
import assay.reference.support.Workers;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The twin of {@link ScalarProduct}: cuts a call into tasks for the vector kernels. */
public final class PanelProduct implements PreparedProduct {
  private static final int ROWS_PER_TASK = 8 * TILE_ROWS;

  /** Waking a thread costs about as much as this many multiply-adds. */
  private static final long WORK_PER_THREAD = 1 << 21;

  private static final String INT8 = "int8";

  /** One float after the last line takes the result of {@link Panels#fetch}. */
  private static final ThreadLocal<float[]> TOTALS =
      ThreadLocal.withInitial(() -> new float[ROWS_PER_TASK * COLUMNS + 1]);

  private final Product product;
  private final int threads;
  private final Panels panels;
  private final PanelKernels kernels;
  private final Plan single;
  private final Plan tiled;

  public PanelProduct(Product product, int threads, boolean int8) {
    this.product = product;
    this.threads = threads;
    long work = product.weights().shape().count();
    Supplier<Runs> readers = () -> new Runs(product.weights(), Codec.best(), int8);
    panels = Panels.pack(product.weights(), readers, threadsFor(work * Byte.SIZE));
    Runs runs = readers.get();
    kernels =
        runs.quantizesX
            ? new QuantizedKernels(product.k(), panels)
            : new ExactKernels(product, panels, runs.order);
    String name = runs.quantizesX ? INT8 : nameOf(panels.layout.weights().lanes());
    Contract contract = runs.contract();
    single = new Plan("vector_gemv_" + name, "few rows: one at a time", contract);
    tiled = new Plan("vector_gemm_" + name, "tiles of rows share each weight", contract);
  }

  /** Every name that a plan can have. */
  public static Set<String> kernels(boolean int8) {
    Stream<String> exact =
        Arrays.stream(Lanes.values())
            .filter(lanes -> lanes != Lanes.TABLE || PanelLayout.HAS_TABLES)
            .map(PanelProduct::nameOf);
    return Stream.concat(exact, int8 ? Stream.of(INT8) : Stream.empty())
        .flatMap(name -> Stream.of("vector_gemv_" + name, "vector_gemm_" + name))
        .collect(Collectors.toUnmodifiableSet());
  }

  private static String nameOf(Lanes lanes) {
    return lanes.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public Product product() {
    return product;
  }

  @Override
  public Plan plan(Workload workload) {
    return kernels.tiles(workload.rows()) ? tiled : single;
  }

  @Override
  public void multiply(Input input, Tensor y) {
    product.check(input, y);
    PanelKernels.Rows x = kernels.layOut(input);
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

  private void compute(
      Input input, PanelKernels.Rows x, Tensor y, int pair, int firstRow, int panel) {
    float[] totals = TOTALS.get();
    int rows = Math.min(ROWS_PER_TASK, input.rows() - firstRow);
    Arrays.fill(totals, 0, Math.ceilDiv(rows, TILE_ROWS) * TILE_ROWS * COLUMNS, 0);
    x.add(input.lhs(pair), firstRow, rows, panels.start(input.rhs(pair), panel), totals);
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

  @Override
  public void close() {
    panels.close();
  }
}
