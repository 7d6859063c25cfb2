package assay.cuda.internal.plan;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Signature;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import assay.reference.format.QdqFormat;
import assay.reference.format.QdqWeights;
import assay.reference.format.SpecialCodes;
import java.util.Optional;

/**
 * How a quantized format is repacked for tensor cores. tiles.cuh describes the records.
 *
 * @param group the values of K that share their factors; larger groups are repeated in each step
 */
public record TileFormat(Family family, int bits, int group, boolean zeroPoints) {
  public static final int TILE = 16;

  /** The values of K in a record, which is the kernels' step. */
  public static final int STEP = 128;

  /** Rows of x must start on a 16-byte load. */
  private static final int K_MULTIPLE = 8;

  private static final int MMA_K = 16;
  private static final int COPY_BYTES = 16;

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

  /** What keeps a quantized product off the tensor cores, if anything does. */
  static Optional<String> obstacle(Signature signature) {
    if (signature.type() == FloatType.F32) {
      return Optional.of("f32 activations");
    }
    if (signature.k() % K_MULTIPLE != 0) {
      return Optional.of("K is not a multiple of " + K_MULTIPLE);
    }
    return Optional.ofNullable(
        switch (signature.format()) {
          case NBitsFormat f when f.indexed() -> "g_idx scatters the blocks";
          case NBitsFormat f when f.zeroPoints() == NBitsFormat.ZeroPoints.FLOAT ->
              "float zero points";
          case MlxFormat f when f.layout() == Layout.KN -> "groups run along N";
          case QdqFormat f when groupInStep(f, signature.k()) < MMA_K ->
              "the block size is not a multiple of " + MMA_K;
          default -> null;
        });
  }

  /** The same for what a signature does not show. */
  static Optional<String> obstacle(Product product) {
    DType type = product.type().dtype();
    boolean foreign =
        switch (product.weights()) {
          case NBitsWeights w -> w.scales().dtype() != type;
          case QdqWeights w -> w.quantized().scales().dtype() != type;
          case MlxWeights w ->
              w.biases() != null && (w.biases().dtype() != type || w.scales().dtype() != type);
          default -> false;
        };
    if (foreign) {
      return Optional.of("the scales and x differ in type");
    }
    return product.weights() instanceof MlxWeights w
            && w.biases() == null
            && w.specialCodes() == SpecialCodes.OCP
        ? Optional.of("special codes are read as NaN")
        : Optional.empty();
  }

  static TileFormat of(Format format, int k) {
    return switch (format) {
      case NBitsFormat f ->
          new TileFormat(
              Family.ZERO_POINT,
              f.bits(),
              groupInStep(f, k),
              f.zeroPoints() != NBitsFormat.ZeroPoints.NONE);
      case QdqFormat f ->
          new TileFormat(Family.ZERO_POINT, f.bits(), groupInStep(f, k), f.zeroPoints());
      case MlxFormat f -> new TileFormat(family(f.mode()), f.bits(), f.group(), false);
      default -> throw new IllegalArgumentException(format + " is not repacked");
    };
  }

  private static Family family(MlxFormat.Mode mode) {
    return switch (mode) {
      case AFFINE -> Family.AFFINE;
      case MXFP4, MXFP8 -> Family.MX;
      case NVFP4 -> Family.NV;
    };
  }

  private static int groupInStep(Format format, int k) {
    return format.group() >= k ? STEP : Math.min(STEP, Integer.lowestOneBit(format.group()));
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

  /** Whether the mma's eight columns can hold the runs of two steps. */
  boolean splits() {
    return run() > MMA_K;
  }

  /** The largest blocks take much code and many registers, so only the usual formats get them. */
  boolean hasLargeBlocks() {
    return bits == 4 && run() > MMA_K && (family == Family.ZERO_POINT || family == Family.AFFINE);
  }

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
    return group == MMA_K || (bits == 4 && group == STEP);
  }

  /** Where a record's zero points start, or 0 if it has none. */
  public int zerosOffset() {
    return zeroPoints ? codesAndScalesBytes() : 0;
  }

  public int recordBytes() {
    int zeroBytes = zeroPoints ? factors() / (bits == Byte.SIZE ? 1 : 2) : 0;
    return Math.ceilDiv(codesAndScalesBytes() + zeroBytes, COPY_BYTES) * COPY_BYTES;
  }

  private int codesAndScalesBytes() {
    return TILE * STEP * bits / Byte.SIZE + factors() * family.factorBytes;
  }

  private int factors() {
    return TILE * STEP / group;
  }
}
