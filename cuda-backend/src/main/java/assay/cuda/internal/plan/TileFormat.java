package assay.cuda.internal.plan;

import assay.reference.FloatType;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Role;
import java.util.Optional;
import java.util.Set;

/** Records for tensor cores, as tiles.cuh describes them. */
public record TileFormat(Family family, int bits, int group, boolean zeroPoints)
    implements RecordFormat {
  /** Rows of x must start on a 16-byte load. */
  static final int K_MULTIPLE = 8;

  static final int MMA_K = 16;
  private static final int COPY_BYTES = 16;
  private static final Set<Integer> ZERO_POINT_BITS = Set.of(2, 4, 8);

  /** What a group's factors are; {@code id} is its number in tiles.cuh. */
  public enum Family {
    ZERO_POINT(0, 2),
    AFFINE(1, 4),
    MX(2, 1),
    NV(3, 1);

    public final int id;
    private final int factorBytes;

    Family(int id, int factorBytes) {
      this.id = id;
      this.factorBytes = factorBytes;
    }
  }

  /** What keeps a product off the tensor cores, if anything does. */
  static Optional<String> obstacle(Fields fields, Alphabet alphabet, int group) {
    FloatType type = fields.signature().type();
    if (type == FloatType.F32) {
      return Optional.of("f32 activations");
    }
    if (fields.has(Role.SUB_SCALE)) {
      return Optional.of("two levels of scales");
    }
    if (fields.encoding(Role.ZERO_POINT) instanceof Encoding.Floats) {
      return Optional.of("float zero points");
    }
    Family family = family(fields);
    boolean integers = alphabet.kind() == Alphabet.Kind.INTEGER;
    boolean fits =
        switch (family) {
          case ZERO_POINT -> integers && ZERO_POINT_BITS.contains(alphabet.bits());
          case AFFINE -> integers && group > MMA_K;
          case MX -> group > MMA_K && (alphabet.isE2m1() || alphabet.kind() == Alphabet.Kind.E4M3);
          case NV -> group == MMA_K && alphabet.isE2m1();
        };
    if (!fits) {
      return Optional.of("no tensor-core kernel reads these codes");
    }
    return fields.encoding(Role.SCALE) instanceof Encoding.Floats(FloatType own) && own != type
        ? Optional.of("the scales and x differ in type")
        : Optional.empty();
  }

  static TileFormat of(Fields fields, Alphabet alphabet, int group) {
    return new TileFormat(family(fields), alphabet.bits(), group, fields.storesZeros());
  }

  private static Family family(Fields fields) {
    return switch (fields.field(Role.SCALE).encoding()) {
      case Encoding.E8m0 _ -> Family.MX;
      case Encoding.E4m3 _ -> Family.NV;
      default -> fields.hasOffsets() ? Family.AFFINE : Family.ZERO_POINT;
    };
  }

  /**
   * The multiple of K that the kernels without bounds checks need, with or without indices: one
   * record. That is the same at every width, since codes are packed without padding.
   */
  public int fastAlignment() {
    return STEP;
  }

  /** The values of K that tensor cores sum before a scale is applied. */
  public int run() {
    return Math.min(group, 2 * MMA_K);
  }

  boolean isE2m1() {
    return bits == 4 && (family == Family.MX || family == Family.NV);
  }

  /** Whether the mma's eight columns can hold the runs of two steps. */
  boolean splits() {
    return run() > MMA_K;
  }

  /** The largest blocks take much code and many registers, so only the usual formats get them. */
  boolean hasLargeBlocks() {
    return bits == 4 && run() > MMA_K && (family == Family.ZERO_POINT || family == Family.AFFINE);
  }

  @Override
  public String module(FloatType type) {
    String name =
        switch (family) {
          case ZERO_POINT -> "int" + bits + (hasOwnModule() ? "g" + group : "");
          case AFFINE -> "affine" + bits;
          case MX -> "mxfp" + bits;
          case NV -> "nvfp" + bits;
        };
    return name + "_" + type;
  }

  private boolean hasOwnModule() {
    return group == MMA_K || hasWholeSteps();
  }

  /** Whether this is the usual format of checkpoints, which has its own order and more kernels. */
  public boolean hasWholeSteps() {
    return family == Family.ZERO_POINT && bits == 4 && group == STEP;
  }

  /** Where a record's zero points start, or 0 if it has none. */
  public int zerosOffset() {
    return zeroPoints ? codesAndScalesBytes() : 0;
  }

  @Override
  public int recordBytes() {
    int zeroBytes = zeroPoints ? factors() / (bits == Byte.SIZE ? 1 : 2) : 0;
    return Math.ceilDiv(codesAndScalesBytes() + zeroBytes, COPY_BYTES) * COPY_BYTES;
  }

  private int codesAndScalesBytes() {
    return codeBytes() + factors() * family.factorBytes;
  }
}
