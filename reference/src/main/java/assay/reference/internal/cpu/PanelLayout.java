package assay.reference.internal.cpu;

import assay.reference.internal.decode.Elements;

/**
 * How a panel of neighbouring columns is repacked. A panel is a sequence of lines, and a line has
 * one 32-bit word for each column, so a vector's lanes are outputs and no sum ever crosses lanes.
 *
 * <pre>
 * for each run:   zeros (codes only) | the run's weights, lowest bits first | scales
 * with offsets:   one line for each run | ones
 * </pre>
 *
 * @param unit what a step of one code is worth
 * @param run the weights in a run
 */
public record PanelLayout(Lanes lanes, float unit, int run, int runs, boolean hasOffsets) {
  /** What a word holds. Narrower codes are widened, which keeps the kernels few. */
  public enum Lanes {
    CODES4(4),
    CODES8(8),
    /** Finite values only. */
    F16(16),
    BF16(16),
    F32(32);

    private final int bits;

    Lanes(int bits) {
      this.bits = bits;
    }

    public int bits() {
      return bits;
    }

    public boolean holdsCodes() {
      return this == CODES4 || this == CODES8;
    }
  }

  static PanelLayout of(Runs runs) {
    Lanes lanes =
        switch (runs.range) {
          case Elements.Grid grid ->
              grid.highest() - grid.lowest() < 1 << Lanes.CODES4.bits ? Lanes.CODES4 : Lanes.CODES8;
          case Elements.Floats floats -> Lanes.valueOf(floats.type().name());
        };
    float unit = runs.range instanceof Elements.Grid grid ? grid.unit() : 1;
    return new PanelLayout(lanes, unit, runs.length, runs.count, runs.hasOffsets);
  }

  PanelLayout widened() {
    return new PanelLayout(Lanes.F32, unit, run, runs, hasOffsets);
  }

  int wordsPerRun() {
    return run * lanes.bits / Integer.SIZE;
  }

  public int linesPerRun() {
    return wordsPerRun() + (lanes.holdsCodes() ? 2 : 1);
  }

  long offsetsLine() {
    return (long) runs * linesPerRun();
  }

  long lines() {
    return offsetsLine() + (hasOffsets ? runs + 1 : 0);
  }

  /** K, padded to whole runs. */
  int paddedK() {
    return run * runs;
  }
}
