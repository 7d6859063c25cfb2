package assay.reference.internal.cpu;

import static assay.reference.simd.Lines.COLUMNS;
import static assay.reference.simd.Lines.LINE;
import static assay.reference.simd.Lines.ORDER;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import assay.reference.FloatType;
import assay.reference.format.Elements;
import assay.reference.format.SmallFloats;
import assay.reference.format.Weights;
import assay.reference.format.part.Encoding;
import assay.reference.internal.cpu.simd.Strip;
import assay.reference.internal.cpu.simd.Strip.Lanes;
import assay.reference.support.Workers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;

/** Weights repacked off the heap, panel after panel, in a {@link PanelLayout}. */
final class Panels implements AutoCloseable {
  /** Loads reach a few bytes before the first weight, and a run past the last zero point. */
  private static final long MARGIN = 2L * LINE;

  private static final int CACHE_LINE = 64;

  private static final ValueLayout.OfInt WORD = JAVA_INT_UNALIGNED.withOrder(ORDER);
  private static final ValueLayout.OfFloat FLOAT = JAVA_FLOAT_UNALIGNED.withOrder(ORDER);

  final PanelLayout layout;
  final MemorySegment memory;
  final int perMatrix;

  private final Weights weights;
  private final Arena arena = Arena.ofShared();
  private volatile boolean needsWiderLanes;

  private Panels(Weights weights, PanelLayout layout, int threads) {
    this.weights = weights;
    this.layout = layout;
    perMatrix = Math.ceilDiv(weights.n(), COLUMNS);
    long panels = weights.batch().count() * perMatrix;
    try {
      memory = arena.allocate(MARGIN + panels * layout.bytes() + MARGIN, LINE);
      Workers.run(threads, panels, () -> new Packer()::pack);
    } catch (RuntimeException | Error e) {
      arena.close();
      throw e;
    }
  }

  static Panels pack(Weights weights, int threads) {
    var runs = new Runs(weights);
    var panels = new Panels(weights, PanelLayout.of(runs), threads);
    if (!panels.needsWiderLanes) {
      return panels;
    }
    panels.close();
    return new Panels(weights, PanelLayout.of(runs, Lanes.F32), threads);
  }

  /** The byte at which a panel starts. */
  long start(long matrix, int panel) {
    return MARGIN + (matrix * perMatrix + panel) * layout.bytes();
  }

  /**
   * Brings a strip's weights and scales into the cache, and returns what the caller must keep so
   * that the loads are not dropped. A tile reads every fourth vector, which prefetchers do not
   * follow.
   */
  int fetch(long panel, Strip strip) {
    return touch(panel + strip.weights(), strip.words() * LINE)
        + touch(panel + strip.scales(), strip.runs() * strip.scaleStep());
  }

  private int touch(long start, long bytes) {
    int sum = 0;
    for (int i = 0, count = (int) (bytes / CACHE_LINE); i < count; i++) {
      sum += memory.get(JAVA_BYTE, start + (long) i * CACHE_LINE);
    }
    return sum;
  }

  @Override
  public void close() {
    if (arena.scope().isAlive()) {
      arena.close();
    }
  }

  /** One thread's share of the repacking. Whatever it leaves unwritten is zero. */
  private final class Packer {
    private final Runs runs = new Runs(weights);
    private final Strip strip = layout.weights();
    private final Lanes lanes = strip.lanes();
    private final int[] words = new int[(int) strip.words()];
    private final float steps = 1 / strip.unit();
    private final int lowest = runs.range instanceof Elements.Grid grid ? grid.lowest() : 0;

    void pack(long index) {
      long matrix = index / perMatrix;
      int panel = (int) (index % perMatrix);
      int first = panel * COLUMNS;
      for (int n = first; n < Math.min(first + COLUMNS, weights.n()); n++) {
        if (!runs.readStream(matrix, n, lanes.bits(), words)) {
          runs.read(matrix, n);
          encode();
        }
        if (anyNotFinite() || anyZeroBeyondLanes()) {
          needsWiderLanes = true;
        }
        store(start(matrix, panel) + (long) (n - first) * Integer.BYTES);
      }
    }

    private void encode() {
      int bits = lanes.bits();
      Arrays.fill(words, 0);
      for (int k = 0, end = weights.k(); k < end; k++) {
        float element = runs.elements[k];
        int field =
            switch (lanes) {
              case CODES4, CODES8 -> code(element);
              // The encoder stops one short of the last code, which is 480 or NaN.
              case E4M3 ->
                  Encoding.E4m3.nearest(element)
                      + (Math.abs(element) <= SmallFloats.E4M3_MAX ? 0 : 1);
              case F16 -> FloatType.F16.encode(element);
              case BF16 -> FloatType.BF16.encode(element);
              case F32 -> FloatType.F32.encode(element - runs.zeros[k / runs.length]);
            };
        words[k * bits / Integer.SIZE] |= field << (k * bits % Integer.SIZE);
      }
    }

    /** Whether any weight is Inf or NaN in lanes whose kernels would misread that. */
    private boolean anyNotFinite() {
      if (lanes == Lanes.F16) {
        return anyAllOnes(0x7c007c00, 0x04000400);
      }
      return lanes == Lanes.E4M3 && runs.hasNanCodes && anyAllOnes(0x7f7f7f7f, 0x01010101);
    }

    /** GPTQ adds one to a stored zero point, which may then lie above every code. */
    private boolean anyZeroBeyondLanes() {
      for (int run = 0; lanes.holdsCodes() && run < runs.count; run++) {
        if (code(runs.zeros[run]) >>> lanes.bits() != 0) {
          return true;
        }
      }
      return false;
    }

    /** A field of all ones carries out of the mask when its unit is added. */
    private boolean anyAllOnes(int fields, int units) {
      int carries = 0;
      for (int word : words) {
        carries |= (word & fields) + units;
      }
      return (carries & ~fields) != 0;
    }

    private void store(long top) {
      for (int line = 0; line < words.length; line++) {
        memory.set(WORD, top + (long) line * LINE, words[line]);
      }
      Strip offsets = layout.offsets();
      for (int run = 0; run < runs.count; run++) {
        memory.set(FLOAT, top + strip.scales() + run * strip.scaleStep(), runs.scales[run]);
        if (lanes.holdsCodes()) {
          memory.set(
              JAVA_BYTE, top + strip.zeros() + Strip.place(run), (byte) code(runs.zeros[run]));
        }
        if (offsets != null) {
          long place = top + offsets.weights() + (long) run * LINE;
          memory.set(FLOAT, place, runs.offsets[run]);
        }
      }
      if (offsets != null) {
        memory.set(FLOAT, top + offsets.scales(), 1);
      }
    }

    private int code(float element) {
      return (int) (element * steps) - lowest;
    }
  }
}
