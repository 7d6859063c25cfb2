package assay.simulator.internal.memory;

import assay.simulator.internal.ptx.Space;
import java.util.List;

/**
 * The simulator's address map. Every buffer and variable lies alone in the middle of a wide slot,
 * so a stray access never lands in a neighbour, and its address tells which one it strayed from.
 */
public final class Addresses {
  /** Slots of shared and constant variables are wider than any variable. */
  public static final int SLOT_SHIFT = 19;

  /** The same for buffers, and for the windows of the other spaces among generic addresses. */
  public static final int WINDOW_SHIFT = 40;

  /** Within a row of the banks, a shared variable starts where it does on a GPU. */
  public static final int SHARED_ROW = 128;

  public static final int FIRST_BUFFER = 16;

  /** A kernel's parameters start here. Lower parameter addresses are a call's, on the stack. */
  public static final long KERNEL_PARAMETERS = 1L << 24;

  private static final List<Space> WINDOWS =
      List.of(Space.GLOBAL, Space.SHARED, Space.LOCAL, Space.CONST, Space.PARAM);

  private Addresses() {}

  /** What turns an address in {@code space} into a generic one. */
  public static long window(Space space) {
    return switch (space) {
      case GLOBAL, GENERIC -> 0;
      case SHARED -> 1L << WINDOW_SHIFT;
      case LOCAL -> 2L << WINDOW_SHIFT;
      case CONST -> 3L << WINDOW_SHIFT;
      case PARAM -> 4L << WINDOW_SHIFT;
    };
  }

  /** The space in which a generic address lies. */
  public static Space spaceOf(long address) {
    long window = slot(address, WINDOW_SHIFT);
    return window < WINDOWS.size() ? WINDOWS.get((int) window) : Space.GLOBAL;
  }

  /** The slot whose start is nearest to {@code address}. */
  public static long slot(long address, int shift) {
    return (address + (1L << (shift - 1))) >>> shift;
  }
}
