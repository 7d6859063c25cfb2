package assay.golden;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.reference.BadInputException;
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
import assay.reference.format.QdqFormat;
import assay.reference.format.QdqWeights;
import assay.reference.format.Weights;
import assay.reference.internal.decode.GgufBlock;
import assay.reference.internal.decode.SmallFloats;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;

/**
 * Seeded operands of a model's magnitudes, in any format. Codes, zero points and padding are drawn
 * as random bits, not through a quantizer, and scales take both signs.
 */
public final class Samples {
  private static final double WEIGHT_DEVIATION = 0.05;

  private final SplittableRandom random;

  public Samples(long seed) {
    random = new SplittableRandom(seed);
  }

  public Tensor gaussian(FloatType type, Shape shape, double deviation) {
    return floats(type, shape, () -> random.nextGaussian() * deviation);
  }

  /** One matrix. Scales and biases get {@code type} where the format leaves that open. */
  public Weights weights(Format format, FloatType type, int n, int k) {
    return weights(format, type, Shape.SCALAR, n, k);
  }

  /** A stack of matrices, which every format but MatMulNBits can hold. */
  public Weights weights(Format format, FloatType type, Shape batch, int n, int k) {
    if (k % format.kStep() != 0 || n % format.nStep() != 0) {
      throw new BadInputException(
          "%s needs K a multiple of %s and N of %s, but K = %s and N = %s"
              .formatted(format, format.kStep(), format.nStep(), k, n));
    }
    Shape shape = format.layout().shape(batch, n, k);
    return switch (format) {
      case DenseFormat dense ->
          new DenseWeights(gaussian(dense.type(), shape, WEIGHT_DEVIATION), dense.layout());
      case NBitsFormat _ when batch.rank() > 0 ->
          throw new BadInputException("MatMulNBits holds one matrix, not a stack");
      case NBitsFormat nbits -> nbits(nbits, type, n, k);
      case MlxFormat mlx -> mlx(mlx, type, shape);
      case QdqFormat qdq -> qdq(qdq, type, shape);
      case GgufFormat gguf -> gguf(gguf, shape);
    };
  }

  private NBitsWeights nbits(NBitsFormat format, FloatType type, int n, int k) {
    Shape zeros = format.zeroPointsShape(n, k);
    Tensor zeroPoints =
        switch (format.zeroPoints()) {
          case NONE -> null;
          case PACKED -> bits(DType.U8, zeros);
          case FLOAT -> floats(type, zeros, () -> random.nextDouble(-1, 1 << format.bits()));
        };
    Tensor groupIndex =
        format.indexed() ? integers(DType.I32, Shape.of(k), 0, format.blocks(k)) : null;
    Tensor codes = bits(DType.U8, format.codesShape(n, k));
    Tensor scales = floats(type, format.scalesShape(n, k), () -> scale(format.bits()));
    return new NBitsWeights(format, n, k, codes, scales, zeroPoints, groupIndex);
  }

  private MlxWeights mlx(MlxFormat format, FloatType type, Shape shape) {
    Tensor codes = bits(DType.U32, format.codesShape(shape));
    Shape groups = format.scalesShape(shape);
    Tensor scales =
        switch (format.mode()) {
          case AFFINE -> floats(type, groups, () -> scale(format.bits()));
          case MXFP4 -> exponents(groups, -7);
          case MXFP8 -> exponents(groups, -13);
          case NVFP4 -> integers(DType.U8, groups, 0, SmallFloats.toE4m3(0.06f));
        };
    if (format.mode() != MlxFormat.Mode.AFFINE) {
      return new MlxWeights(format, codes, scales, null);
    }
    Tensor biases = Tensor.zeros(type.dtype(), groups);
    for (long i = 0; i < biases.count(); i++) {
      biases.setDouble(i, -scales.getFloat(i) * random.nextDouble(0.3, 0.7) * (1 << format.bits()));
    }
    return new MlxWeights(format, codes, scales, biases);
  }

  private QdqWeights qdq(QdqFormat format, FloatType type, Shape shape) {
    int axis = shape.rank() - (format.layout() == Layout.NK ? 1 : 2);
    Shape groups = LinearQuantized.scalesShape(shape, axis, format.group());
    Tensor codes = bits(format.codes(), shape);
    Tensor scales = floats(type, groups, () -> scale(format.bits()));
    Tensor zeroPoints = format.zeroPoints() ? bits(format.codes(), groups) : null;
    return new QdqWeights(
        new LinearQuantized(codes, scales, zeroPoints, axis, format.group()), format.layout());
  }

  private GgufWeights gguf(GgufFormat format, Shape shape) {
    MemorySegment blocks = bits(DType.U8, Shape.of(format.bytes(shape))).data();
    var block = new GgufBlock(format);
    int scaleBits = format.bits() + (block.subScales().length > 0 ? 6 : 0);
    for (long at = 0; at < blocks.byteSize(); at += format.blockBytes()) {
      block.unpack(blocks, at);
      for (int i = 0; i < block.header().length; i++) {
        block.header()[i] =
            format == GgufFormat.MXFP4
                ? SmallFloats.toE8m0(random.nextInt(-7, -4))
                : FloatType.F16.encode((float) scale(scaleBits));
      }
      block.pack(blocks, at);
    }
    return new GgufWeights(format, shape, blocks);
  }

  /** A scale at which codes of this width span a few deviations. */
  private double scale(int bits) {
    double size = random.nextDouble(2, 6) * WEIGHT_DEVIATION / (1 << bits);
    return random.nextBoolean() ? size : -size;
  }

  private Tensor exponents(Shape shape, int least) {
    return integers(DType.U8, shape, SmallFloats.toE8m0(least), SmallFloats.toE8m0(least + 3));
  }

  private Tensor integers(DType dtype, Shape shape, int from, int below) {
    Tensor tensor = Tensor.zeros(dtype, shape);
    for (long i = 0; i < tensor.count(); i++) {
      tensor.setBits(i, random.nextInt(from, below));
    }
    return tensor;
  }

  private Tensor bits(DType dtype, Shape shape) {
    Tensor tensor = Tensor.zeros(dtype, shape);
    MemorySegment data = tensor.data();
    byte[] chunk = new byte[(int) Math.min(data.byteSize(), 1 << 16)];
    for (long at = 0; at < data.byteSize(); at += chunk.length) {
      random.nextBytes(chunk);
      MemorySegment.copy(
          chunk, 0, data, JAVA_BYTE, at, (int) Math.min(chunk.length, data.byteSize() - at));
    }
    return tensor;
  }

  private static Tensor floats(FloatType type, Shape shape, DoubleSupplier values) {
    Tensor tensor = Tensor.zeros(type.dtype(), shape);
    for (long i = 0; i < tensor.count(); i++) {
      tensor.setBits(i, type.encode((float) values.getAsDouble()));
    }
    return tensor;
  }
}
