package assay.reference.internal.cpu;

import static assay.reference.internal.cpu.Activations.inTiles;
import static assay.reference.internal.cpu.Activations.padded;
import static assay.reference.simd.Lines.COLUMNS;
import static assay.reference.simd.Lines.LINE;
import static assay.reference.simd.Lines.ORDER;
import static assay.reference.simd.Lines.TILE_ROWS;
import static assay.reference.simd.Lines.VECTORS;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import assay.reference.Input;
import assay.reference.Product;
import assay.reference.internal.cpu.simd.AcrossKernels;
import assay.reference.internal.cpu.simd.CodeKernels;
import assay.reference.internal.cpu.simd.FloatKernels;
import assay.reference.internal.cpu.simd.Strip;
import assay.reference.internal.cpu.simd.Strip.Lanes;
import assay.reference.internal.cpu.simd.TableKernels;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Keeps x as it is, and picks the kernel for each strip. */
final class ExactKernels implements PanelKernels {
  private static final ValueLayout.OfFloat FLOAT = JAVA_FLOAT_UNALIGNED.withOrder(ORDER);
  private static final Scratch<float[]> FACTORS = new Scratch<>(float[]::new);

  /** Holds a stretch as fp32 with its scales, for weights that have no tile kernel of their own. */
  private static final ThreadLocal<MemorySegment> WIDENED =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(2L * PanelLayout.STRETCH, LINE));

  private final Panels panels;
  private final Strip[] rowStrips;
  private final Strip[] stretches;
  private final Strip[] widened;
  private final Activations activations;

  ExactKernels(Product product, Panels panels, TermOrder order) {
    this.panels = panels;
    PanelLayout layout = panels.layout;
    stretches = layout.stretches().toArray(Strip[]::new);
    boolean copiesFactors = layout.weights().lanes().kind() == Strip.Kind.ACROSS;
    rowStrips = copiesFactors ? stretches : layout.strips().toArray(Strip[]::new);
    widened = layout.stretches().stream().map(Strip::widened).toArray(Strip[]::new);
    activations = new Activations(product, layout, order);
  }

  @Override
  public boolean tiles(int rows) {
    return inTiles(rows) > 0;
  }

  @Override
  public Rows layOut(Input input) {
    float[] x = activations.widen(input);
    return (matrix, firstRow, rows, panel, totals) -> {
      int first = (matrix * padded(input.rows()) + firstRow) * activations.rowLength;
      if (inTiles(rows) > 0) {
        addTiles(panel, x, first, inTiles(rows), totals);
      }
      for (int row = inTiles(rows); row < rows; row++) {
        addRow(panel, x, first + row * activations.rowLength, totals, row * COLUMNS);
      }
    };
  }

  private void addTiles(long panel, float[] x, int first, int rows, float[] totals) {
    int from = first;
    for (int i = 0; i < stretches.length; i++) {
      Strip strip = stretches[i];
      if (strip.lanes().isWidenedForTiles()) {
        addTiles(widened[i], widen(strip, panel, widened[i]), 0, x, from, rows, totals);
      } else {
        totals[totals.length - 1] = (float) panels.fetch(panel, strip);
        addTiles(strip, panels.memory, panel, x, from, rows, totals);
      }
      from += strip.length() * TILE_ROWS;
    }
  }

  private void addTiles(
      Strip strip, MemorySegment memory, long panel, float[] x, int xAt, int rows, float[] totals) {
    for (int row = 0; row < rows; row += TILE_ROWS) {
      int from = xAt + row * activations.rowLength;
      for (int column = 0; column < COLUMNS; column += COLUMNS / VECTORS) {
        int to = row * COLUMNS + column;
        long first = panel + (long) column * Integer.BYTES;
        if (strip.lanes().kind() == Strip.Kind.CODES) {
          CodeKernels.addTile(strip, memory, first, x, from, totals, to);
        } else {
          FloatKernels.addTile(strip, memory, first, x, from, totals, to);
        }
      }
    }
  }

  private MemorySegment widen(Strip strip, long panel, Strip wide) {
    MemorySegment floats = WIDENED.get();
    if (strip.lanes() == Lanes.TABLE) {
      TableKernels.widen(strip, panels.memory, panel, floats, wide.weights());
    } else {
      AcrossKernels.widen(
          strip, panels.memory, panel, factors(strip, panel), floats, wide.weights());
    }
    MemorySegment.copy(
        panels.memory, panel + strip.scales(), floats, wide.scales(), wide.end() - wide.scales());
    return floats;
  }

  /** Broadcasts from an array need no bounds check each, as those from a segment do. */
  private float[] factors(Strip strip, long panel) {
    int count = strip.length() * AcrossKernels.FACTORS;
    float[] factors = FACTORS.get(count);
    MemorySegment.copy(panels.memory, FLOAT, panel + strip.extras(), factors, 0, count);
    return factors;
  }

  private void addRow(long panel, float[] x, int first, float[] totals, int to) {
    MemorySegment memory = panels.memory;
    int from = first;
    for (Strip strip : rowStrips) {
      switch (strip.lanes()) {
        case CODES4, CODES8 -> CodeKernels.addRow(strip, memory, panel, x, from, totals, to);
        case TABLE -> TableKernels.addRow(strip, memory, panel, x, from, totals, to);
        case ACROSS4, ACROSS8 ->
            AcrossKernels.addRow(strip, memory, panel, factors(strip, panel), x, from, totals, to);
        case F32 -> FloatKernels.addFullRow(strip, memory, panel, x, from, totals, to);
        case E4M3, F16, BF16 -> {
          if (activations.scaled) {
            FloatKernels.addScaledRow(strip, memory, panel, x, from, totals, to);
          } else {
            FloatKernels.addNarrowRow(strip, memory, panel, x, from, totals, to);
          }
        }
      }
      from += strip.length();
    }
  }
}
