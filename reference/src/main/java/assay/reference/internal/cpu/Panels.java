package assay.reference.internal.cpu;

import static assay.reference.internal.simd.PanelKernels.COLUMNS;
import static assay.reference.internal.simd.PanelKernels.LINE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import assay.reference.FloatType;
import assay.reference.format.Weights;
import assay.reference.internal.Workers;
import assay.reference.internal.decode.Elements;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** Weights repacked off the heap, panel after panel, in a {@link PanelLayout}. */
final class Panels implements AutoCloseable {
  final PanelLayout layout;
  final MemorySegment memory;
  final int perMatrix;

  private final Weights weights;
  private final Arena arena = Arena.ofShared();
  private volatile boolean hasSpecialHalves;

  private Panels(Weights weights, PanelLayout layout, int threads) {
    this.weights = weights;
    this.layout = layout;
    perMatrix = Math.ceilDiv(weights.n(), COLUMNS);
    long panels = weights.batch().count() * perMatrix;
    try {
      memory = arena.allocate(panels * layout.lines() * LINE, LINE);
      Workers.run(threads, panels, () -> new Packer()::pack);
    } catch (RuntimeException | Error e) {
      arena.close();
      throw e;
    }
  }

  static Panels pack(Weights weights, PanelLayout layout, int threads) {
    var panels = new Panels(weights, layout, threads);
    if (!panels.hasSpecialHalves) {
      return panels;
    }
    panels.close();
    return new Panels(weights, layout.widened(), threads);
  }

  /** The byte at which a panel starts. */
  long start(long matrix, int panel) {
    return (matrix * perMatrix + panel) * layout.lines() * LINE;
  }

  @Override
  public void close() {
    if (arena.scope().isAlive()) {
      arena.close();
    }
  }

  /** One thread's share of the repacking. Whatever it leaves unwritten is zero. */
  private final class Packer {
    private static final int F16_EXPONENTS = 0x7c007c00;
    private static final int F16_EXPONENT_UNITS = 0x04000400;
    private static final int F16_SIGNS = 0x80008000;

    private final Runs runs = new Runs(weights);
    private final int[] words = new int[layout.runs() * layout.wordsPerRun()];
    private final int lowest = runs.range instanceof Elements.Grid grid ? grid.lowest() : 0;

    void pack(long index) {
      long matrix = index / perMatrix;
      int panel = (int) (index % perMatrix);
      int first = panel * COLUMNS;
      for (int n = first; n < Math.min(first + COLUMNS, weights.n()); n++) {
        if (!runs.readStream(matrix, n, layout.lanes().bits(), words)) {
          runs.read(matrix, n);
          encode();
        }
        if (layout.lanes() == PanelLayout.Lanes.F16 && anySpecialHalf()) {
          hasSpecialHalves = true;
        }
        store(start(matrix, panel) + (long) (n - first) * Integer.BYTES);
      }
    }

    private void encode() {
      int bits = layout.lanes().bits();
      float steps = 1 / layout.unit();
      Arrays.fill(words, 0);
      for (int k = 0, end = weights.k(); k < end; k++) {
        float element = runs.elements[k];
        int field =
            switch (layout.lanes()) {
              case CODES4, CODES8 -> (int) (element * steps) - lowest;
              case F16 -> FloatType.F16.encode(element);
              case BF16 -> FloatType.BF16.encode(element);
              case F32 -> FloatType.F32.encode(element);
            };
        words[k * bits / Integer.SIZE] |= field << (k * bits % Integer.SIZE);
      }
    }

    /** An exponent of all ones carries into the sign when one is added to it. */
    private boolean anySpecialHalf() {
      int carries = 0;
      for (int word : words) {
        carries |= (word & F16_EXPONENTS) + F16_EXPONENT_UNITS;
      }
      return (carries & F16_SIGNS) != 0;
    }

    private void store(long top) {
      int wordsPerRun = layout.wordsPerRun();
      long at = top;
      for (int run = 0; run < runs.count; run++) {
        if (layout.lanes().holdsCodes()) {
          at = store(at, runs.zeros[run] - (float) lowest * layout.unit());
        }
        for (int i = 0; i < wordsPerRun; i++, at += LINE) {
          memory.set(JAVA_INT_UNALIGNED, at, words[run * wordsPerRun + i]);
        }
        at = store(at, runs.scales[run]);
      }
      if (layout.hasOffsets()) {
        for (float offset : runs.offsets) {
          at = store(at, offset);
        }
        store(at, 1f);
      }
    }

    private long store(long at, float value) {
      memory.set(JAVA_FLOAT_UNALIGNED, at, value);
      return at + LINE;
    }
  }
}
