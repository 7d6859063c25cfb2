package assay.reference.internal.cpu;

import static assay.reference.internal.simd.Lines.LINE;

import assay.reference.internal.cpu.Strip.Lanes;
import assay.reference.internal.decode.Elements;
import org.jspecify.annotations.Nullable;

/**
 * How a panel of neighbouring columns is repacked.
 *
 * @param offsets the runs' offsets as one run of fp32 weights, which multiplies the runs' sums of x
 */
record PanelLayout(Strip weights, @Nullable Strip offsets) {
  static PanelLayout of(Runs runs) {
    return of(
        runs,
        switch (runs.range) {
          case Elements.Grid grid ->
              grid.highest() - grid.lowest() < 1 << Lanes.CODES4.bits()
                  ? Lanes.CODES4
                  : Lanes.CODES8;
          case Elements.E4m3 _ -> Lanes.E4M3;
          case Elements.Floats floats -> Lanes.valueOf(floats.type().name());
        });
  }

  static PanelLayout of(Runs runs, Lanes lanes) {
    float unit = runs.range instanceof Elements.Grid grid ? grid.unit() : 1;
    int scaleStep = runs.range instanceof Elements.Floats ? 0 : LINE;
    var weights = new Strip(lanes, unit, runs.length, runs.count, 0, scaleStep);
    int evenCount = runs.count + runs.count % 2;
    return new PanelLayout(
        weights, runs.hasOffsets ? new Strip(Lanes.F32, 1, evenCount, 1, weights.end(), 0) : null);
  }

  long bytes() {
    return (offsets == null ? weights : offsets).end();
  }

  /** The floats in a row of activations: K padded to whole runs, then any sums of runs. */
  int rowLength() {
    return weights.length() + (offsets == null ? 0 : offsets.length());
  }
}
