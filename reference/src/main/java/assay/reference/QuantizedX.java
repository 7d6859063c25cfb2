package assay.reference;

import java.util.Locale;

/**
 * Activations that reach a kernel as a byte each, with an f32 scale for each {@code group} terms of
 * a row.
 */
public record QuantizedX(Codes codes, int group) {
  public static final int WHOLE_ROW = Integer.MAX_VALUE;

  /** What a byte is. */
  public enum Codes {
    /** OCP's E4M3. */
    FP8,
    INT8;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public QuantizedX {
    if (group < 1) {
      throw new BadInputException("x_group is " + group + ", but must be at least 1");
    }
  }

  /** The type of the buffer of codes. */
  public DType storage() {
    return codes == Codes.FP8 ? DType.U8 : DType.I8;
  }

  public int groups(int k) {
    return Math.ceilDiv(k, group);
  }
}
