package assay.reference.internal.cpu;

import static assay.reference.simd.Lines.COLUMNS;

import assay.reference.Input;
import assay.reference.internal.cpu.simd.FloatKernels;
import assay.reference.internal.cpu.simd.Int8Kernels;
import assay.reference.internal.cpu.simd.Strip;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Quantizes x to int8, and takes its rows two at a time. */
final class QuantizedKernels implements PanelKernels {
  private static final Scratch<int[]> ROWS = new Scratch<>(int[]::new);
  private static final Scratch<float[]> SUMS = new Scratch<>(float[]::new);
  private static final ThreadLocal<Int8Row> QUANTIZED =
      ThreadLocal.withInitial(() -> new Int8Row(0));

  private final int k;
  private final Panels panels;
  private final Strip weights;
  private final @Nullable Strip offsets;
  private final int rowLength;

  /** The floats in a row of sums of runs, which the offsets multiply. */
  private final int sumsLength;

  QuantizedKernels(int k, Panels panels) {
    this.k = k;
    this.panels = panels;
    weights = panels.layout.weights();
    offsets = panels.layout.offsets();
    rowLength = Int8Kernels.rowLength(weights);
    sumsLength = offsets == null ? 0 : offsets.length();
  }

  @Override
  public boolean tiles(int rows) {
    return rows > 1;
  }

  @Override
  public Rows layOut(Input input) {
    long allRows = input.x().shape().size(0) * input.rows();
    int[] x = ROWS.get(Scratch.lengthFor(input, allRows * rowLength));
    float[] sums = SUMS.get((int) allRows * sumsLength);
    Arrays.fill(sums, 0, (int) allRows * sumsLength, 0);
    if (QUANTIZED.get().values.length < k) {
      QUANTIZED.set(new Int8Row(k));
    }
    Int8Row quantized = QUANTIZED.get();
    for (int row = 0; row < allRows; row++) {
      input.x().readFloats((long) row * k, quantized.values, 0, k);
      quantized.quantize(k);
      for (int run = 0; run < weights.runs(); run++) {
        int sum = quantized.sum(run * weights.run(), (run + 1) * weights.run());
        float scale = quantized.scale(run * weights.run());
        Int8Kernels.layRun(weights, run, quantized.codes, sum, scale, x, row * rowLength);
        if (offsets != null) {
          sums[row * sumsLength + run] = (float) sum * scale;
        }
      }
    }
    return (matrix, firstRow, rows, panel, totals) ->
        add(x, sums, matrix * input.rows() + firstRow, rows, panel, totals);
  }

  private void add(int[] x, float[] sums, int first, int rows, long panel, float[] totals) {
    for (int row = 0; row < rows; row += 2) {
      int from = (first + row) * rowLength;
      if (row + 1 < rows) {
        Int8Kernels.twoRows(weights, panels.memory, panel, x, from, totals, row * COLUMNS);
      } else {
        Int8Kernels.oneRow(weights, panels.memory, panel, x, from, totals, row * COLUMNS);
      }
    }
    for (int row = 0; offsets != null && row < rows; row++) {
      int from = (first + row) * sumsLength;
      FloatKernels.addFullRow(offsets, panels.memory, panel, sums, from, totals, row * COLUMNS);
    }
  }
}
