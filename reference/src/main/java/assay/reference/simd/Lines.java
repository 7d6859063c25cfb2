package assay.reference.simd;

import static assay.reference.simd.Species.LANES;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;

/**
 * The size of a panel on this CPU. A line has a float for each of its columns, and is four vectors.
 * That gives four independent chains of multiply-adds although each output is summed in order.
 */
public final class Lines {
  public static final int VECTORS = 4;
  public static final int COLUMNS = VECTORS * LANES;

  /** The bytes in a line. */
  public static final int LINE = COLUMNS * Float.BYTES;

  /** The bytes in a vector. */
  public static final long VECTOR = (long) LANES * Float.BYTES;

  /** The rows of x that share each unpacked weight. Their sums fit any CPU's registers. */
  public static final int TILE_ROWS = 8;

  /**
   * Constants are built on these. The JIT keeps such a vector in a register, while it would redo a
   * broadcast at every use.
   */
  @SuppressWarnings("MutablePublicArray") // The JIT must not know that it never changes.
  public static final int[] OPAQUE_ZEROS = new int[LANES];

  public static final ByteOrder ORDER = ByteOrder.LITTLE_ENDIAN;

  /**
   * Kernels cast their segment to this. The JIT would otherwise go by the kinds that the whole
   * process has passed to the Vector API, and heap segments elsewhere would make every load slow.
   */
  public static final Class<? extends MemorySegment> OFF_HEAP = MemorySegment.NULL.getClass();

  private Lines() {}
}
