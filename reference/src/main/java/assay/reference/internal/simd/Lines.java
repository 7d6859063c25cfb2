package assay.reference.internal.simd;

import static assay.reference.internal.simd.Species.LANES;

import java.nio.ByteOrder;

/**
 * The size of a {@link PanelLayout}'s line on this CPU. A line is four vectors, which gives four
 * independent chains of multiply-adds although each output is summed strictly in order.
 */
public final class Lines {
  public static final int COLUMNS = 4 * LANES;

  /** The bytes in a line. */
  public static final int LINE = COLUMNS * Float.BYTES;

  static final long VECTOR = (long) LANES * Float.BYTES;
  static final ByteOrder ORDER = ByteOrder.nativeOrder();

  private Lines() {}
}
