package assay.cuda.internal.pack;

import static assay.reference.device.Argument.float32;
import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.cuda.internal.plan.Alphabet;
import assay.cuda.internal.plan.Fields;
import assay.cuda.internal.plan.RecordFormat;
import assay.cuda.internal.plan.Repacking;
import assay.cuda.internal.plan.TileFormat;
import assay.reference.FloatType;
import assay.reference.device.Argument;
import assay.reference.format.MlxWeights;
import assay.reference.format.SmallFloats;
import assay.reference.format.SpecialCodes;
import assay.reference.format.Weights;
import assay.reference.format.part.Role;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * Writes the records of tiles.cuh. Each factor is written only if the kernel reads it back exactly.
 */
final class TilePacker extends RecordPacker {
  private static final int PAIRS = 32;
  private static final int BYTE_CODES = 256;

  /** The kernel reads an E4M3 scale as an f16, which is this many times too small. */
  private static final float E4M3_SHORTFALL = 256;

  /** The weights have a value that these records cannot hold. */
  static final class MisfitException extends RuntimeException {
    private static final long serialVersionUID = 1;

    final String reason;

    MisfitException(String reason) {
      super(reason);
      this.reason = reason;
    }
  }

  private final TileFormat format;
  private final FloatType type;
  private final int flip;
  private final float scaleFactor;
  private final float scaleFactorRest;
  private final CodeFinder byteScales;

  /** Where each of a lane's pairs starts in its step, less the lane's own part of a run. */
  private final int[] placeOfPair = new int[PAIRS];

  TilePacker(Weights weights, Repacking repacking, TileFormat format) {
    super(weights, repacking, 0);
    this.format = format;
    type = repacking.fields().signature().type();
    boolean integers = repacking.alphabet().kind() == Alphabet.Kind.INTEGER;
    flip = integers && type == FloatType.BF16 && format.bits() == Byte.SIZE ? 0x80 : 0;
    double factor = E4M3_SHORTFALL * globalFactor();
    scaleFactor = (float) factor;
    scaleFactorRest = (float) (factor - scaleFactor);
    float[] scales = new float[BYTE_CODES];
    for (int code = 0; code < scales.length; code++) {
      scales[code] = byteScale(code);
    }
    byteScales = new CodeFinder(scales);
    int run = format.run();
    Arrays.setAll(
        placeOfPair,
        pair ->
            format.hasWholeSteps()
                ? pair / 2 * 8
                : pair / 4 * 16 / run * run + pair / 4 * 16 % run / 4 + pair % 4 / 2 * 2);
  }

  /** What multiplies every scale of the first matrix. MLX's is not among its format's parts. */
  private double globalFactor() {
    Fields fields = repacking.fields();
    if (fields.has(Role.SCALE_DIVISOR)) {
      return 1.0 / fields.values(weights, Role.SCALE_DIVISOR, 0, 0)[0];
    }
    return weights instanceof MlxWeights mlx ? mlx.scaleFactor() : 1;
  }

  /** As record.cuh computes it. */
  private float byteScale(int code) {
    if (format.family() == TileFormat.Family.MX) {
      return SmallFloats.e8m0(code, SpecialCodes.MLX);
    }
    float small = SmallFloats.e4m3(code, SpecialCodes.MLX) / E4M3_SHORTFALL;
    return Math.fma(small, scaleFactor, small * scaleFactorRest);
  }

  @Override
  public Argument argument(long address) {
    int fixedZero = repacking.alphabet().fixedZeroCode(repacking.fields());
    return new Argument.Struct(
        List.of(
            int64(address),
            int32(tiles),
            int32(steps),
            int32(format.recordBytes()),
            int32(Integer.numberOfTrailingZeros(format.group() / format.run())),
            int32(format.zerosOffset()),
            int32(format.zeroPoints() ? 0 : fixedZero),
            float32(scaleFactor),
            float32(scaleFactorRest)));
  }

  @Override
  void writeFactors(Tile tile, ByteBuffer records) {
    int groups = RecordFormat.STEP / format.group();
    for (int step = 0; step < steps; step++) {
      int record = step * format.recordBytes();
      for (int i = 0; i < format.factors(); i++) {
        // An entry serves two outputs, half a tile apart.
        int output = i / 2 % HALF_TILE + i % 2 * HALF_TILE;
        int group = step * groups + i / RecordFormat.TILE;
        if (tile.holds(output, group)) {
          writeScale(tile, output, group, records, record, i);
        }
      }
    }
  }

  @Override
  void writeCodes(Tile tile, int step, int lane, ByteBuffer records) {
    int bits = format.bits();
    int record = step * format.recordBytes();
    int first =
        step * RecordFormat.STEP + lane % 4 * (format.hasWholeSteps() ? 2 : format.run() / 4);
    int low = 0;
    int high = 0;
    for (int pair = 0, filled = 0, word = 0; pair < PAIRS; pair++) {
      byte[] codes = tile.codes[lane / 4 + pair % 2 * HALF_TILE];
      low |= ((codes[first + placeOfPair[pair]] & 0xff) ^ flip) << filled;
      high |= ((codes[first + placeOfPair[pair] + 1] & 0xff) ^ flip) << filled;
      filled += bits;
      if (filled >= Short.SIZE) {
        records.putInt(
            record + wordOffset(bits, lane, word++), (low & 0xffff) | (high << Short.SIZE));
        low >>>= Short.SIZE;
        high >>>= Short.SIZE;
        filled -= Short.SIZE;
      }
    }
  }

  /** Writes scale number {@code i} of a record, and what goes with it. */
  private void writeScale(Tile tile, int output, int group, ByteBuffer records, int record, int i) {
    int factors = record + format.codeBytes();
    float scale = tile.scales[output][group];
    switch (format.family()) {
      case ZERO_POINT -> {
        records.putShort(factors + i * Short.BYTES, (short) type.encode(scale));
        if (format.zeroPoints()) {
          writeZero(tile.zeros[output][group], records, record + format.zerosOffset(), i);
        }
      }
      case AFFINE -> {
        int place = factors + (i / 2 * 4 + i % 2) * Short.BYTES;
        records.putShort(place, (short) type.encode(scale));
        records.putShort(place + 2 * Short.BYTES, (short) type.encode(tile.offsets[output][group]));
      }
      case MX, NV -> {
        float stored = scale * repacking.alphabet().e2m1Factor();
        int code = byteScales.find(stored);
        if (code == CodeFinder.NONE || Float.isInfinite(stored) != Float.isInfinite(scale)) {
          throw new MisfitException("no byte holds a scale of " + scale);
        }
        records.put(factors + i, (byte) code);
      }
    }
  }

  private void writeZero(float zero, ByteBuffer records, int zeros, int i) {
    int code = (int) zero - repacking.alphabet().lowest();
    if (code >> format.bits() != 0) {
      throw new MisfitException("a zero point is " + (int) zero);
    }
    if (format.bits() == Byte.SIZE) {
      records.put(zeros + i, (byte) code);
    } else {
      records.put(zeros + i / 2, (byte) (records.get(zeros + i / 2) | (code << (i % 2 * 4))));
    }
  }
}
