package assay.reference.internal.cpu.simd;

import static assay.reference.simd.Lines.LINE;

/**
 * Where a panel keeps some runs of weights and their factors, in bytes from the panel's start. A
 * line has one little-endian word for each column, so a vector's lanes are outputs and no sum ever
 * crosses lanes.
 *
 * <pre>
 * the weights, lowest bits first | each run's scales | extras, as {@link Kind} says
 * </pre>
 *
 * @param unit what a step of one code is worth
 * @param run the weights in a run, a power of two, or any even number if there is one run
 * @param scaleStep from one run's scales to the next; 0 if all runs share a line of ones
 */
public record Strip(
    Lanes lanes,
    float unit,
    int run,
    int runs,
    long weights,
    long scales,
    long scaleStep,
    long extras) {
  /** Short runs keep the chain of roundings short. */
  public static final int LONGEST_RUN = 64;

  /** How the bits of a weight are read. */
  public enum Kind {
    /** Integers. The extras are their zero points, a byte a run. */
    CODES,
    FLOATS,
    /** Places in a table of floats, which is a line of extras. */
    TABLE,
    /** Integers whose groups run along N. The extras are the factors of each k. */
    ACROSS
  }

  /** What a weight is kept as. Codes of other widths are widened, which keeps the kernels few. */
  public enum Lanes {
    CODES4(Kind.CODES, 4, 0),
    CODES8(Kind.CODES, 8, 0),
    TABLE(Kind.TABLE, 4, 0),
    ACROSS4(Kind.ACROSS, 4, 0),
    ACROSS8(Kind.ACROSS, 8, 0),
    /** Finite values only. */
    E4M3(Kind.FLOATS, 8, 4),
    /** Finite values only. */
    F16(Kind.FLOATS, 16, 5),
    BF16(Kind.FLOATS, 16, 8),
    F32(Kind.FLOATS, 32, 8);

    private final Kind kind;
    private final int bits;
    private final int exponentBits;

    Lanes(Kind kind, int bits, int exponentBits) {
      this.kind = kind;
      this.bits = bits;
      this.exponentBits = exponentBits;
    }

    public int bits() {
      return bits;
    }

    public int exponentBits() {
      return exponentBits;
    }

    /** Whether there is no tile kernel for them, so that tiles read an fp32 copy. */
    public boolean isWidenedForTiles() {
      return kind == Kind.TABLE || kind == Kind.ACROSS;
    }

    public Kind kind() {
      return kind;
    }
  }

  /** A strip whose three parts follow each other from {@code start} on. */
  public static Strip at(long start, Lanes lanes, float unit, int run, int runs, boolean scaled) {
    long scales = start + lines(lanes, run * runs) * LINE;
    long extras = scales + (scaled ? runs : 1L) * LINE;
    return new Strip(lanes, unit, run, runs, start, scales, scaled ? LINE : 0, extras);
  }

  /** Up to {@code count} runs from {@code first} on, which must start a line of zero points. */
  public Strip part(int first, int count) {
    return new Strip(
        lanes,
        unit,
        run,
        Math.min(count, runs - first),
        weights + lines(lanes, first * run) * LINE,
        scales + first * scaleStep,
        scaleStep,
        extras
            + switch (lanes.kind) {
              case CODES -> place(first);
              case ACROSS -> factorBytes(first);
              case FLOATS, TABLE -> 0;
            });
  }

  /** The same runs as fp32, at the start of a memory of their own. */
  public Strip widened() {
    return at(0, Lanes.F32, 1, run, runs, scaleStep != 0);
  }

  private long factorBytes(int count) {
    return (long) count * run * AcrossKernels.FACTORS * Float.BYTES;
  }

  private static long lines(Lanes lanes, int weights) {
    return (long) weights * lanes.bits / Integer.SIZE;
  }

  /** Where a byte of the first column's stream lies, from the stream's first line. */
  public static long place(int index) {
    return (long) (index >>> 2) * LINE + (index & 3);
  }

  /** Turns the number of a pair of weights into its byte in a column's stream. */
  public int pairShift() {
    return Integer.numberOfTrailingZeros(2 * lanes.bits / Byte.SIZE);
  }

  public long end() {
    return extras
        + switch (lanes.kind) {
          case CODES -> (long) Math.ceilDiv(runs, Integer.BYTES) * LINE;
          case FLOATS -> 0;
          case TABLE -> LINE;
          case ACROSS -> factorBytes(runs);
        };
  }

  /** The words of weights in a column. */
  public long words() {
    return lines(lanes, length());
  }

  /** The weights in a column, padding included. */
  public int length() {
    return run * runs;
  }
}
