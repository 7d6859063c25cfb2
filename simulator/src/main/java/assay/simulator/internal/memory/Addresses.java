package assay.simulator.internal.memory;

import assay.ptx.Space;
import assay.reference.CannotCheckException;
import assay.reference.device.Hosting;
import java.util.List;

/**
 * The simulator's address map. Every buffer and variable lies alone in the middle of a wide slot,
 * so a stray access never lands in a neighbour, and its address tells which one it strayed from.
 */
public final class Addresses {
  /** Slots of shared and constant variables are wider than any variable. */
  static final int SLOT_SHIFT = 19;

  /** How many of them there are: a prime, for addresses of 31 bits. */
  private static final int SLOTS = 4093;

  /** Variables are this many slots apart, so no round distance leads from one to another. */
  private static final int SPACING = 251;

  private static final int INVERSE_SPACING = 1435;

  /** The same for buffers, and for the windows of the other spaces among generic addresses. */
  public static final int WINDOW_SHIFT = 40;

  /** Within a row of the banks, a shared or constant variable starts where it does on a GPU. */
  static final int SHARED_ROW = 128;

  /** Buffers start well above every address of a host. */
  public static final int FIRST_BUFFER = (int) (Hosting.FIRST_DEVICE_ADDRESS >>> WINDOW_SHIFT) + 16;

  /** A kernel's parameters start here. Lower parameter addresses are a call's, on the stack. */
  public static final long KERNEL_PARAMETERS = 1L << 24;

  private static final List<Space> WINDOWS =
      List.of(Space.GLOBAL, Space.SHARED, Space.LOCAL, Space.CONST, Space.PARAM);

  private Addresses() {}

  /** What turns an address in {@code space} into a generic one. */
  public static long window(Space space) {
    return switch (space) {
      case GLOBAL, GENERIC -> 0;
      case SHARED, CLUSTER -> 1L << WINDOW_SHIFT;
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

  /** Where the {@code index}-th shared or constant variable starts, given its offset on a GPU. */
  public static long ofVariable(int index, long offset) {
    if (index >= SLOTS) {
      throw new CannotCheckException(
          "the simulator cannot hold " + SLOTS + " variables in one space");
    }
    return ((1 + (long) index * SPACING % SLOTS) << SLOT_SHIFT) + offset % SHARED_ROW;
  }

  /** The index of the variable that would lie nearest to {@code address}, or -1. */
  public static int variableAt(long address) {
    long slot = slot(address, SLOT_SHIFT) - 1;
    return slot >= 0 && slot < SLOTS ? (int) slot * INVERSE_SPACING % SLOTS : -1;
  }

  /** The slot whose start is nearest to {@code address}. */
  static long slot(long address, int shift) {
    return (address + (1L << (shift - 1))) >>> shift;
  }
}
