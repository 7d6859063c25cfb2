package assay.reference.internal.cpu;

import static assay.reference.internal.simd.Lines.COLUMNS;
import static assay.reference.internal.simd.Lines.LINE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import assay.reference.FloatType;
import assay.reference.format.MlxWeights;
import assay.reference.format.SpecialCodes;
import assay.reference.format.Weights;
import assay.reference.internal.Workers;
import assay.reference.internal.decode.Elements;
import assay.reference.internal.decode.SmallFloats;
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
  private volatile boolean needsWiderLanes;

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
    if (!panels.needsWiderLanes) {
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
    private final Runs runs = new Runs(weights);
    private final int[] words = new int[(int) layout.onesLine()];
    private final float steps = 1 / layout.unit();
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
        if (anyNotFinite()) {
          needsWiderLanes = true;
        }
        store(start(matrix, panel) + (long) (n - first) * Integer.BYTES);
      }
    }

    private void encode() {
      int bits = layout.lanes().bits();
      Arrays.fill(words, 0);
      for (int k = 0, end = weights.k(); k < end; k++) {
        float element = runs.elements[k];
        int field =
            switch (layout.lanes()) {
              case CODES4, CODES8 -> code(element);
              // The encoder stops one short of the last code, which is 480 or NaN.
              case E4M3 ->
                  SmallFloats.toE4m3(element) + (Math.abs(element) <= SmallFloats.E4M3_MAX ? 0 : 1);
              case F16 -> FloatType.F16.encode(element);
              case BF16 -> FloatType.BF16.encode(element);
              case F32 -> FloatType.F32.encode(element);
            };
        words[k * bits / Integer.SIZE] |= field << (k * bits % Integer.SIZE);
      }
    }

    /** Whether any weight is Inf or NaN in lanes whose kernels would misread that. */
    private boolean anyNotFinite() {
      if (layout.lanes() == PanelLayout.Lanes.F16) {
        return anyAllOnes(0x7c007c00, 0x04000400);
      }
      return layout.lanes() == PanelLayout.Lanes.E4M3
          && weights instanceof MlxWeights mlx
          && mlx.specialCodes() == SpecialCodes.OCP
          && anyAllOnes(0x7f7f7f7f, 0x01010101);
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
        memory.set(JAVA_INT_UNALIGNED, top + (long) line * LINE, words[line]);
      }
      memory.set(JAVA_FLOAT_UNALIGNED, top + layout.onesLine() * LINE, 1);
      for (int run = 0; layout.scaled() && run < runs.count; run++) {
        memory.set(JAVA_FLOAT_UNALIGNED, top + layout.scalesLine(run) * LINE, runs.scales[run]);
        if (layout.lanes().holdsCodes()) {
          long place = top + layout.zerosLine(run) * LINE + run % PanelLayout.ZEROS_PER_WORD;
          memory.set(JAVA_BYTE, place, (byte) code(runs.zeros[run]));
        }
        if (layout.hasOffsets()) {
          memory.set(
              JAVA_FLOAT_UNALIGNED, top + (layout.offsetsLine() + run) * LINE, runs.offsets[run]);
        }
      }
    }

    private int code(float element) {
      return (int) (element * steps) - lowest;
    }
  }
}
