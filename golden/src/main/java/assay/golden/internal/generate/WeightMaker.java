package assay.golden.internal.generate;

import assay.files.Computes;
import assay.golden.internal.generate.Values.WeightStyle;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseFormat;
import assay.reference.format.DenseWeights;
import assay.reference.format.Format;
import assay.reference.format.GgufFormat;
import assay.reference.format.GgufWeights;
import assay.reference.format.Layout;
import assay.reference.format.LinearQuantized;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import assay.reference.format.Packing;
import assay.reference.format.QdqFormat;
import assay.reference.format.QdqWeights;
import assay.reference.format.Weights;
import assay.reference.internal.decode.GgufBlock;
import assay.reference.internal.decode.SmallFloats;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Weights in any format, with codes, zero points, scales and padding drawn directly. */
final class WeightMaker {
  private static final int E8M0_REACH = 127;

  /** An E4M3 code from 1 to 15, whose sums stay exact, is this plus five bits. */
  private static final int E4M3_ONE = 0x38;

  private static final int SPARSE_TERMS = 8;

  private final Format format;
  private final FloatType type;
  private final WeightStyle style;
  private final long seed;
  private final int n;
  private final int k;
  private final Shape batch;
  private final int spread;
  private final int denseBits;
  private final int keepOneIn;

  WeightMaker(Computes computes, Values values, Shape batch, int n, int k) {
    format = computes.format();
    type = format instanceof DenseFormat dense ? dense.type() : computes.type();
    style = values.weights();
    this.batch = batch;
    this.n = n;
    this.k = k;
    Dice dice = Dice.of(values.seed(), -1);
    seed = dice.bits();
    boolean wideSums = computes.contract().sums() == FloatType.F32;
    spread = wideSums ? dice.oneOf(1, 2, 2, 3) : dice.oneOf(0, 1);
    denseBits = wideSums ? dice.oneOf(2, 3, 4, 4, 7, Math.min(type.precision(), 12)) : 2;
    int terms =
        style == WeightStyle.FAINT
            ? 1 << (computes.contract().sums().precision() - 1)
            : format.isQuantized() ? 2 * format.group() : SPARSE_TERMS;
    keepOneIn = Math.max(2, k / terms);
  }

  /** The most that the parts of a weight add up to, in multiples of its scale. */
  double largestElement() {
    if (isFaint()) {
      return 1 + fixedZeroPoint();
    }
    return switch (format) {
      case DenseFormat _ -> 1;
      case MlxFormat mlx when mlx.mode() == MlxFormat.Mode.MXFP8 -> style.isExact() ? 15 : 448;
      case MlxFormat mlx when mlx.mode() != MlxFormat.Mode.AFFINE -> SmallFloats.E2M1_MAX;
      case GgufFormat gguf -> (2 << gguf.bits()) * (gguf.blockValues() > gguf.group() ? 64 : 1);
      default -> 2 * ((1 << format.bits()) - 1);
    };
  }

  /** Other formats' codes may be signed, or be multiplied by further codes. */
  private boolean isFaint() {
    return style == WeightStyle.FAINT
        && !(format instanceof GgufFormat || format instanceof QdqFormat);
  }

  private int fixedZeroPoint() {
    return format instanceof NBitsFormat nbits && nbits.zeroPoints() == NBitsFormat.ZeroPoints.NONE
        ? 1 << (nbits.bits() - 1)
        : 0;
  }

  /** About how many of the finest steps that any weight has make up one weight. */
  double units() {
    if (isFaint()) {
      return fixedZeroPoint() + 1.0 / keepOneIn;
    }
    if (format.isQuantized()) {
      int finest = format instanceof MlxFormat mlx && mlx.mode() == MlxFormat.Mode.MXFP8 ? 8 : 2;
      return largestElement() * finest * (1 << spread) / 2;
    }
    return (double) (1 << denseBits) / (style == WeightStyle.SPARSE ? keepOneIn / 2 : 1);
  }

  /** The exponent of the smallest scale, or dense weight, that the format can hold. */
  int leastExponent() {
    return hasExponentScales()
        ? -E8M0_REACH
        : isNvfp4()
            ? -9
            : Numbers.leastExponent(format instanceof GgufFormat ? FloatType.F16 : type);
  }

  int topExponent() {
    return hasExponentScales()
        ? E8M0_REACH
        : isNvfp4() ? 8 : Numbers.topExponent(format instanceof GgufFormat ? FloatType.F16 : type);
  }

  private boolean hasExponentScales() {
    return format.id().contains("mxfp");
  }

  private boolean isNvfp4() {
    return format instanceof MlxFormat mlx && mlx.mode() == MlxFormat.Mode.NVFP4;
  }

  /** Weights whose scales, or dense values, are below twice {@code 2^exponent}. */
  Weights make(int exponent) {
    double level = Math.scalb(1.0, exponent);
    return switch (format) {
      case DenseFormat dense -> dense(dense, level);
      case NBitsFormat nbits -> nbits(nbits, level);
      case MlxFormat mlx -> mlx(mlx, level);
      case QdqFormat qdq -> qdq(qdq, level);
      case GgufFormat gguf -> gguf(gguf, level);
    };
  }

  private WeightRow row(long index) {
    return new WeightRow(style, type, spread, keepOneIn, seed, index);
  }

  private DenseWeights dense(DenseFormat dense, double level) {
    Tensor values = Tensor.zeros(type.dtype(), batch.append(n, k));
    for (long r = 0; r < batch.count() * n; r++) {
      WeightRow row = row(r);
      for (int i = 0; i < k; i++) {
        values.setBits(r * k + i, Numbers.encode(type, level * row.dense(type, denseBits)));
      }
    }
    return new DenseWeights(stored(values), dense.layout());
  }

  private Tensor stored(Tensor byOutput) {
    return format.layout() == Layout.NK ? byOutput : byOutput.transpose();
  }

  private NBitsWeights nbits(NBitsFormat nbits, double level) {
    int bits = nbits.bits();
    int blocks = nbits.blocks(k);
    Tensor codes = Tensor.zeros(DType.U8, nbits.codesShape(n, k));
    Tensor scales = Tensor.zeros(type.dtype(), nbits.scalesShape(n, k));
    boolean packed = nbits.zeroPoints() == NBitsFormat.ZeroPoints.PACKED;
    Tensor zeros = Tensor.zeros(packed ? DType.U8 : type.dtype(), nbits.zeroPointsShape(n, k));
    int[] rowCodes = new int[blocks * nbits.group()];
    int[] rowZeros = new int[(int) zeros.shape().size(1) * Byte.SIZE / bits];
    Dice garbage = Dice.of(seed, -2);
    for (long r = 0; r < n; r++) {
      WeightRow row = row(r);
      Arrays.setAll(rowCodes, i -> i < k ? row.code(bits) : garbage.below(1 << bits));
      Packing.pack(rowCodes, bits, codes.data(), r * (codes.count() / n));
      if (packed) {
        Arrays.setAll(rowZeros, g -> g < blocks ? row.zeroPoint(bits) : garbage.below(1 << bits));
        Packing.pack(rowZeros, bits, zeros.data(), r * (zeros.count() / n));
      }
      for (int g = 0; g < blocks; g++) {
        scales.setBits(r * blocks + g, Numbers.encode(type, level * row.scale(type)));
        if (!packed) {
          zeros.setBits(r * blocks + g, Numbers.encode(type, row.realZeroPoint(bits)));
        }
      }
    }
    boolean hasZeros = nbits.zeroPoints() != NBitsFormat.ZeroPoints.NONE;
    return new NBitsWeights(
        nbits,
        n,
        k,
        codes,
        scales,
        hasZeros ? zeros : null,
        nbits.indexed() ? groupIndex(nbits) : null);
  }

  /** Whole groups in shuffled order, as act-order models have them, or any groups at all. */
  private Tensor groupIndex(NBitsFormat nbits) {
    Dice dice = Dice.of(seed, -3);
    boolean balanced = dice.percent(50);
    List<Integer> order = dice.shuffled(IntStream.range(0, k).boxed().toList());
    long[] groups = new long[k];
    Arrays.setAll(
        groups, i -> balanced ? order.get(i) / nbits.group() : dice.below(nbits.blocks(k)));
    return Tensor.ofIntegers(DType.I32, Shape.of(k), groups);
  }

  private MlxWeights mlx(MlxFormat mlx, double level) {
    Shape shape = mlx.layout().shape(batch, n, k);
    boolean affine = mlx.mode() == MlxFormat.Mode.AFFINE;
    Tensor codes = Tensor.zeros(DType.U32, mlx.codesShape(shape));
    Tensor scales = Tensor.zeros(affine ? type.dtype() : DType.U8, mlx.scalesShape(shape));
    Tensor biases = Tensor.zeros(type.dtype(), scales.shape());
    int[] rowCodes = new int[(int) shape.size(-1)];
    int groups = rowCodes.length / mlx.group();
    for (long r = 0; r < shape.count() / rowCodes.length; r++) {
      WeightRow row = row(r);
      Arrays.setAll(
          rowCodes, _ -> mlx.mode() == MlxFormat.Mode.MXFP8 ? e4m3(row) : row.code(mlx.bits()));
      Packing.pack(
          rowCodes, mlx.bits(), codes.data(), r * rowCodes.length * mlx.bits() / Byte.SIZE);
      for (long g = r * groups; g < (r + 1) * groups; g++) {
        double scale = level * row.scale(type);
        scales.setBits(
            g,
            affine
                ? Numbers.encode(type, scale)
                : isNvfp4() ? SmallFloats.toE4m3((float) scale) : e8m0(scale, level));
        // A group with no scale is its bias alone, unless the row is to be sparse.
        double unit = scale == 0 && style != WeightStyle.SPARSE ? level : scale;
        biases.setBits(g, Numbers.encode(type, -unit * row.realZeroPoint(mlx.bits())));
      }
    }
    return new MlxWeights(mlx, codes, scales, affine ? biases : null);
  }

  private int e4m3(WeightRow row) {
    int code = row.code(Byte.SIZE);
    if (style == WeightStyle.FAINT) {
      return code * E4M3_ONE;
    }
    if (style.isExact() && style != WeightStyle.RUNS) {
      return (style == WeightStyle.POSITIVE ? 0 : code & 0x80) | (E4M3_ONE + (code & 0x1f));
    }
    return DisputedCode.is(code) ? code - 1 : code;
  }

  private static int e8m0(double scale, double level) {
    return SmallFloats.toE8m0(Math.getExponent(scale == 0 ? level : scale));
  }

  private QdqWeights qdq(QdqFormat qdq, double level) {
    int groups = Math.ceilDiv(k, qdq.group());
    Tensor codes = Tensor.zeros(qdq.codes(), batch.append(n, k));
    Tensor scales = Tensor.zeros(type.dtype(), batch.append(n, groups));
    Tensor zeros = Tensor.zeros(qdq.codes(), scales.shape());
    for (long r = 0; r < batch.count() * n; r++) {
      WeightRow row = row(r);
      for (int i = 0; i < k; i++) {
        codes.setBits(r * k + i, row.code(qdq.bits()));
      }
      for (long g = r * groups; g < (r + 1) * groups; g++) {
        scales.setBits(g, Numbers.encode(type, level * row.scale(type)));
        zeros.setBits(g, row.zeroPoint(qdq.bits()));
      }
    }
    int axis = qdq.layout() == Layout.NK ? -1 : -2;
    Tensor zeroPoints = qdq.zeroPoints() ? stored(zeros) : null;
    return new QdqWeights(
        new LinearQuantized(stored(codes), stored(scales), zeroPoints, axis, qdq.group()),
        qdq.layout());
  }

  private GgufWeights gguf(GgufFormat gguf, double level) {
    Shape shape = batch.append(n, k);
    MemorySegment blocks = Tensor.zeros(DType.U8, Shape.of(gguf.bytes(shape))).data();
    var block = new GgufBlock(gguf);
    int subScaleBits = gguf == GgufFormat.Q6_K ? Byte.SIZE : 6;
    long at = 0;
    for (long r = 0; r < batch.count() * n; r++) {
      WeightRow row = row(r);
      for (int b = 0; b < k / gguf.blockValues(); b++, at += gguf.blockBytes()) {
        Arrays.setAll(block.codes(), _ -> row.code(gguf.bits()));
        Arrays.setAll(block.subScales(), _ -> row.code(subScaleBits));
        Arrays.setAll(block.subMins(), _ -> row.zeroPoint(subScaleBits));
        Arrays.setAll(
            block.header(),
            _ ->
                hasExponentScales()
                    ? e8m0(level * row.scale(type), level)
                    : Numbers.encode(FloatType.F16, level * row.scale(FloatType.F16)));
        block.pack(blocks, at);
      }
    }
    return new GgufWeights(gguf, shape, blocks);
  }
}
