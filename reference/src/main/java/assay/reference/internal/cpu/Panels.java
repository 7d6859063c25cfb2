package assay.reference.internal.cpu;

import static assay.reference.simd.Lines.COLUMNS;
import static assay.reference.simd.Lines.LINE;
import static assay.reference.simd.Lines.VECTOR;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.reference.format.Weights;
import assay.reference.internal.cpu.simd.Strip;
import assay.reference.internal.cpu.simd.Strip.Lanes;
import assay.reference.support.Workers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/** Weights repacked off the heap, panel after panel, in a {@link PanelLayout}. */
final class Panels implements AutoCloseable {
  /** Loads reach a few bytes before the first weight, and a run past the last zero point. */
  private static final long MARGIN = 2L * LINE;

  private static final int CACHE_LINE = 64;

  final PanelLayout layout;
  final MemorySegment memory;
  final int perMatrix;

  private final Arena arena = Arena.ofShared();
  private volatile boolean needsWiderLanes;

  private Panels(Weights weights, Supplier<Runs> readers, PanelLayout layout, int threads) {
    this.layout = layout;
    perMatrix = Math.ceilDiv(weights.n(), COLUMNS);
    long panels = weights.batch().count() * perMatrix;
    try {
      memory = arena.allocate(MARGIN + panels * layout.bytes() + MARGIN, LINE);
      Workers.run(
          threads,
          panels,
          () -> {
            var packer = new Packer(readers.get(), layout, memory);
            return index -> {
              int panel = (int) (index % perMatrix);
              int columns = Math.min(COLUMNS, weights.n() - panel * COLUMNS);
              long matrix = index / perMatrix;
              if (!needsWiderLanes
                  && !packer.pack(matrix, panel * COLUMNS, columns, start(matrix, panel))) {
                needsWiderLanes = true;
              }
            };
          });
    } catch (RuntimeException | Error e) {
      arena.close();
      throw e;
    }
  }

  static Panels pack(Weights weights, Supplier<Runs> readers, int threads) {
    Runs runs = readers.get();
    var panels =
        new Panels(weights, readers, PanelLayout.of(runs, PanelLayout.lanesFor(runs)), threads);
    if (!panels.needsWiderLanes) {
      return panels;
    }
    panels.close();
    return new Panels(weights, readers, PanelLayout.of(runs, Lanes.F32), threads);
  }

  /** The byte at which a panel starts. */
  long start(long matrix, int panel) {
    return MARGIN + (matrix * perMatrix + panel) * layout.bytes();
  }

  /**
   * Brings a strip's weights and scales into the cache, and returns what the caller must keep so
   * that the loads are not dropped. A tile reads every fourth vector, which prefetchers follow only
   * while that is less than a cache line.
   */
  int fetch(long panel, Strip strip) {
    if (VECTOR < CACHE_LINE) {
      return 0;
    }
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
}
