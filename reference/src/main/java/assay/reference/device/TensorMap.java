package assay.reference.device;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What {@code cuTensorMapEncodeTiled} takes, for a tensor that is not interleaved. Axes go from the
 * innermost out. A map's bytes are opaque, and only a {@link CheckingDevice} reads these.
 *
 * @param address of the tensor's first element
 * @param axes one to five
 * @param swizzleBytes 32, 64 or 128; or 0 for none
 * @param fillsWithNan whether elements outside the tensor are read as NaN, and not as zero
 */
public record TensorMap(
    Element element, long address, List<Axis> axes, int swizzleBytes, boolean fillsWithNan) {
  public static final int BYTES = 128;
  public static final int ALIGNMENT = 64;
  public static final int MOST_AXES = 5;

  private static final int GRAIN = 16;
  private static final int LARGEST_BOX = 256;
  private static final int LARGEST_STEP = 8;
  private static final List<Integer> SWIZZLES = List.of(0, 32, 64, 128);

  /** In the order of {@code CUtensorMapDataType}. */
  public enum Element {
    U8(1, 0),
    U16(2, 1),
    U32(4, 2),
    S32(4, 3),
    U64(8, 4),
    S64(8, 5),
    F16(2, 6),
    F32(4, 7),
    F64(8, 9),
    BF16(2, 10),
    F32_FTZ(4, 8),
    TF32(4, 11),
    TF32_FTZ(4, 12);

    private final int bytes;

    /** Its number in PTX. */
    private final int code;

    Element(int bytes, int code) {
      this.bytes = bytes;
      this.code = code;
    }

    public int bytes() {
      return bytes;
    }

    public boolean isFloat() {
      return compareTo(F16) >= 0;
    }
  }

  /**
   * One dimension.
   *
   * @param size the tensor's elements along it
   * @param stride the bytes between them; ignored for the innermost axis
   * @param box the elements that one copy spans
   * @param step the distance between the elements of the box that are copied
   */
  public record Axis(long size, long stride, int box, int step) {}

  /**
   * What {@code tensormap.replace} can write, under its names. CUTLASS and Triton clear a bit of
   * byte 10 to avoid a driver's fault, so nothing is kept there.
   */
  public enum Field {
    GLOBAL_ADDRESS(0, 8, 1),
    RANK(12, 4, 1),
    GLOBAL_STRIDE(16, 8, MOST_AXES - 1),
    GLOBAL_DIM(48, 4, MOST_AXES),
    BOX_DIM(68, 4, MOST_AXES),
    ELEMENT_STRIDE(88, 4, MOST_AXES),
    ELEMTYPE(108, 4, 1),
    INTERLEAVE_LAYOUT(112, 4, 1),
    SWIZZLE_MODE(116, 4, 1),
    FILL_MODE(120, 4, 1);

    private final int start;
    private final int bytes;
    private final int count;

    Field(int start, int bytes, int count) {
      this.start = start;
      this.bytes = bytes;
      this.count = count;
    }

    public int offset(int index) {
      return start + Objects.checkIndex(index, count) * bytes;
    }

    public int bytes() {
      return bytes;
    }

    /** How many of it a map has. */
    public int count() {
      return count;
    }

    private long get(ByteBuffer map, int index) {
      return bytes == Long.BYTES ? map.getLong(offset(index)) : map.getInt(offset(index));
    }

    private void put(ByteBuffer map, int index, long value) {
      if (bytes == Long.BYTES) {
        map.putLong(offset(index), value);
      } else {
        map.putInt(offset(index), (int) value);
      }
    }
  }

  /**
   * Checks what the driver checks.
   *
   * @throws BadInputException if the driver would refuse it
   */
  public TensorMap {
    axes = List.copyOf(axes);
    require(!axes.isEmpty() && axes.size() <= MOST_AXES, "has %s axes, not 1 to 5", axes.size());
    require(address % GRAIN == 0, "starts %s bytes past a multiple of 16", address % GRAIN);
    require(SWIZZLES.contains(swizzleBytes), "cannot swizzle %s bytes", swizzleBytes);
    require(!fillsWithNan || element.isFloat(), "of %s cannot fill with NaN", element);
    for (Axis axis : axes) {
      require(
          axis.size >= 1 && axis.size <= 1L << 32, "has a size of %s, not 1 to 2^32", axis.size);
      require(axis.box >= 1 && axis.box <= LARGEST_BOX, "has a box of %s, not 1 to 256", axis.box);
      require(
          axis.step >= 1 && axis.step <= LARGEST_STEP, "has a step of %s, not 1 to 8", axis.step);
    }
    for (Axis axis : axes.subList(1, axes.size())) {
      require(
          axis.stride % GRAIN == 0 && axis.stride >>> 40 == 0,
          "has a stride of %s bytes, which is no multiple of 16 below 2^40",
          axis.stride);
    }
    int row = axes.getFirst().box * element.bytes;
    require(row % GRAIN == 0, "has a box whose rows of %s bytes are no multiple of 16", row);
    require(
        swizzleBytes == 0 || row <= swizzleBytes,
        "has a box whose rows of %s bytes are longer than its swizzle",
        row);
  }

  /**
   * Reads what {@link #bytes} or a kernel wrote.
   *
   * @throws BadInputException if that is no valid map
   * @throws CannotCheckException if it is interleaved
   */
  public static TensorMap of(byte[] bytes) {
    ByteBuffer map = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    long rank = Field.RANK.get(map, 0) + 1;
    long type = Field.ELEMTYPE.get(map, 0);
    long swizzle = Field.SWIZZLE_MODE.get(map, 0);
    Optional<Element> element = Stream.of(Element.values()).filter(e -> e.code == type).findFirst();
    require(rank >= 1 && rank <= MOST_AXES, "has %s axes, not 1 to 5", rank);
    require(element.isPresent(), "has the unknown element type %s", type);
    require(swizzle >= 0 && swizzle < SWIZZLES.size(), "has the unknown swizzle %s", swizzle);
    var axes = new ArrayList<Axis>();
    for (int i = 0; i < rank; i++) {
      axes.add(
          new Axis(
              Integer.toUnsignedLong((int) Field.GLOBAL_DIM.get(map, i) - 1) + 1,
              i == 0 ? element.orElseThrow().bytes : Field.GLOBAL_STRIDE.get(map, i - 1),
              (int) Field.BOX_DIM.get(map, i),
              (int) Field.ELEMENT_STRIDE.get(map, i)));
    }
    var found =
        new TensorMap(
            element.orElseThrow(),
            Field.GLOBAL_ADDRESS.get(map, 0),
            axes,
            SWIZZLES.get((int) swizzle),
            Field.FILL_MODE.get(map, 0) != 0);
    if (Field.INTERLEAVE_LAYOUT.get(map, 0) != 0) {
      throw new CannotCheckException("the simulator does not support interleaved tensor maps");
    }
    return found;
  }

  /** The {@code CUtensorMap}. As in a driver's, the first eight bytes are the address. */
  public byte[] bytes() {
    ByteBuffer map = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
    Field.GLOBAL_ADDRESS.put(map, 0, address);
    Field.RANK.put(map, 0, axes.size() - 1);
    Field.ELEMTYPE.put(map, 0, element.code);
    Field.SWIZZLE_MODE.put(map, 0, SWIZZLES.indexOf(swizzleBytes));
    Field.FILL_MODE.put(map, 0, fillsWithNan ? 1 : 0);
    for (int i = 0; i < axes.size(); i++) {
      Axis axis = axes.get(i);
      Field.GLOBAL_DIM.put(map, i, axis.size);
      Field.BOX_DIM.put(map, i, axis.box);
      Field.ELEMENT_STRIDE.put(map, i, axis.step);
      if (i > 0) {
        Field.GLOBAL_STRIDE.put(map, i - 1, axis.stride);
      }
    }
    return map.array();
  }

  /** The map passed by value, to a {@code __grid_constant__} parameter. */
  public Argument argument() {
    LongBuffer words = ByteBuffer.wrap(bytes()).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    return new Argument.Struct(
        IntStream.range(0, words.limit()).mapToObj(i -> Argument.int64(words.get(i))).toList());
  }

  private static void require(boolean holds, String problem, Object value) {
    if (!holds) {
      throw new BadInputException("a tensor map " + problem.replace("%s", value.toString()));
    }
  }
}
