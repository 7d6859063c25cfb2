package assay.simulator.internal.engine;

/** Sets of lanes. */
public final class Lanes {
  public static final int COUNT = 32;
  public static final int ALL = -1;

  private Lanes() {}

  public static int first(int lanes) {
    return Integer.numberOfTrailingZeros(lanes);
  }

  public static int last(int lanes) {
    return COUNT - 1 - Integer.numberOfLeadingZeros(lanes);
  }

  public static boolean has(int lanes, int lane) {
    return (lanes >>> lane & 1) != 0;
  }

  public static String describe(int lanes) {
    return String.format("0x%08x", lanes);
  }
}
