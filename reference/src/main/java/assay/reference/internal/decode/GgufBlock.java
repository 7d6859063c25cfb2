package assay.reference.internal.decode;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.reference.FloatType;
import assay.reference.format.GgufFormat;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/**
 * The fields of one GGUF block, unpacked. A value is {@code (code − zero) · d · subScale − dmin ·
 * subMin}; in MXFP4 the code is an E2M1 number and {@code d} an E8M0 exponent. An instance is
 * scratch for one thread.
 */
public final class GgufBlock {
  private static final Map<GgufFormat, GgufFields> FIELDS = new EnumMap<>(GgufFormat.class);

  static {
    for (GgufFormat format : GgufFormat.values()) {
      FIELDS.put(format, GgufFields.of(format));
    }
  }

  private final GgufFormat format;
  private final GgufFields fields;
  private final byte[] bytes;
  private final int[] header;
  private final int[] codes;
  private final int[] subScales;
  private final int[] subMins;

  public GgufBlock(GgufFormat format) {
    this.format = format;
    fields = Objects.requireNonNull(FIELDS.get(format));
    bytes = new byte[format.blockBytes()];
    header = new int[fields.header().count()];
    codes = new int[fields.codes().count()];
    subScales = new int[fields.subScales().count()];
    subMins = new int[fields.subMins().count()];
  }

  /** The bit patterns of {@code d} and, where the type has it, {@code dmin}. Writable. */
  public int[] header() {
    return header;
  }

  /** The unsigned bit pattern of each value's code, in the order of the values. Writable. */
  public int[] codes() {
    return codes;
  }

  /** The unsigned bit pattern of each group's scale; empty unless this is a K type. Writable. */
  public int[] subScales() {
    return subScales;
  }

  /** Each group's minimum; empty unless this is Q4_K or Q5_K. Writable. */
  public int[] subMins() {
    return subMins;
  }

  /** Fills the fields from the block at byte {@code offset}. */
  public void unpack(MemorySegment source, long offset) {
    MemorySegment.copy(source, JAVA_BYTE, offset, bytes, 0, bytes.length);
    fields.header().read(bytes, header);
    fields.codes().read(bytes, codes);
    fields.subScales().read(bytes, subScales);
    fields.subMins().read(bytes, subMins);
  }

  /** Writes the fields as a block at byte {@code offset}. */
  public void pack(MemorySegment target, long offset) {
    Arrays.fill(bytes, (byte) 0);
    fields.header().write(header, bytes);
    fields.codes().write(codes, bytes);
    fields.subScales().write(subScales, bytes);
    fields.subMins().write(subMins, bytes);
    MemorySegment.copy(bytes, 0, target, JAVA_BYTE, offset, bytes.length);
  }

  /**
   * The number that code {@code i} stands for. MXFP4's is doubled and its scale halved, which is
   * how an exponent of 255 stays finite.
   */
  public float element(int i) {
    return switch (format) {
      case Q8_0 -> (byte) codes[i];
      case MXFP4 -> 2 * SmallFloats.e2m1(codes[i]) + 0f;
      case Q4_0, Q4_K, Q5_K, Q6_K -> (float) codes[i];
    };
  }

  public float zero() {
    return format == GgufFormat.Q4_0 || format == GgufFormat.Q6_K
        ? (float) (1 << (format.bits() - 1))
        : 0;
  }

  /** A group's scale, which fp32 holds exactly. */
  public float scale(int group) {
    return switch (format) {
      case MXFP4 -> Math.scalb(1f, header[0] - 128);
      case Q4_0, Q8_0 -> FloatType.F16.decode(header[0]);
      case Q4_K, Q5_K, Q6_K -> FloatType.F16.decode(header[0]) * (byte) subScales[group];
    };
  }

  public float offset(int group) {
    return subMins.length == 0 ? 0 : -(FloatType.F16.decode(header[1]) * (float) subMins[group]);
  }
}
