package assay.reference.internal.cpu;

import assay.reference.internal.decode.Elements;

/**
 * How a panel of neighbouring columns is repacked. A panel is a sequence of lines, and a line has
 * one 32-bit word for each column, so a vector's lanes are outputs and no sum ever crosses lanes.
 *
 * <pre>
 * the weights, lowest bits first | ones | each run's scales | zeros, a byte a run | offsets
 * </pre>
 *
 * @param unit what a step of one code is worth
 * @param run the weights in a run
 * @param scaled false if every scale is one, and so not stored
 */
public record PanelLayout(
    Lanes lanes, float unit, int run, int runs, boolean scaled, boolean hasOffsets) {
  public static final int ZEROS_PER_WORD = Integer.BYTES;

  /** What a word holds. Codes of other widths are widened, which keeps the kernels few. */
  public enum Lanes {
    CODES4(4, 0),
    CODES8(8, 0),
    /** Finite values only. */
    E4M3(8, 4),
    /** Finite values only. */
    F16(16, 5),
    BF16(16, 8),
    F32(32, 8);

    private final int bits;
    private final int exponentBits;

    Lanes(int bits, int exponentBits) {
      this.bits = bits;
      this.exponentBits = exponentBits;
    }

    public int bits() {
      return bits;
    }

    public int exponentBits() {
      return exponentBits;
    }

    boolean holdsCodes() {
      return exponentBits == 0;
    }
  }

  static PanelLayout of(Runs runs) {
    Lanes lanes =
        switch (runs.range) {
          case Elements.Grid grid ->
              grid.highest() - grid.lowest() < 1 << Lanes.CODES4.bits ? Lanes.CODES4 : Lanes.CODES8;
          case Elements.E4m3 _ -> Lanes.E4M3;
          case Elements.Floats floats -> Lanes.valueOf(floats.type().name());
        };
    float unit = runs.range instanceof Elements.Grid grid ? grid.unit() : 1;
    boolean scaled = !(runs.range instanceof Elements.Floats);
    return new PanelLayout(lanes, unit, runs.length, runs.count, scaled, runs.hasOffsets);
  }

  /** For weights that are not all finite. */
  PanelLayout widened() {
    return new PanelLayout(Lanes.F32, unit, run, runs, scaled, hasOffsets);
  }

  public long weightsLine(int index) {
    return (long) index * ((run * lanes.bits) >>> 5);
  }

  long onesLine() {
    return weightsLine(runs);
  }

  public long scalesLine(int index) {
    return onesLine() + (scaled ? 1 + index : 0);
  }

  public long zerosLine(int index) {
    return scalesLine(runs - 1) + 1 + index / ZEROS_PER_WORD;
  }

  /** Where a run's zero point lies in its word. */
  public static int zeroShift(int index) {
    return index % ZEROS_PER_WORD * Byte.SIZE;
  }

  long offsetsLine() {
    return lanes.holdsCodes() ? zerosLine(runs - 1) + 1 : zerosLine(0);
  }

  long lines() {
    return offsetsLine() + (hasOffsets ? runs : 0);
  }

  /** K, padded to whole runs. */
  int paddedK() {
    return run * runs;
  }
}
