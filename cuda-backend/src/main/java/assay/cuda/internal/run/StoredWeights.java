package assay.cuda.internal.run;

import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.int64;

import assay.reference.Signature;
import assay.reference.Tensor;
import assay.reference.device.Argument;
import assay.reference.format.DenseWeights;
import assay.reference.format.Layout;
import assay.reference.format.LinearQuantized;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import assay.reference.format.QdqWeights;
import assay.reference.format.SmallFloats;
import assay.reference.format.SpecialCodes;
import assay.reference.format.Weights;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** Weights on the device just as their file stores them: stored.cuh's {@code Stored}. */
final class StoredWeights {
  private final long matrixSize;
  private final Field elements;
  private Field zeros = Field.constant(0);
  private Field scales = Field.constant(1);
  private Field offsets = Field.constant(0);
  private long groupOfK;
  private long firstFactors;
  private long nStride;
  private final long kStride;
  private long factorNStride;
  private long zeroNStride;
  private long factorKStride;
  private int nGroup = 1;
  private int kGroup = 1;

  StoredWeights(Buffers buffers, Weights weights) {
    matrixSize = (long) weights.n() * weights.k();
    boolean alongK = weights.format().layout() == Layout.NK;
    nStride = alongK ? weights.k() : 1;
    kStride = alongK ? 1 : weights.n();
    elements =
        switch (weights) {
          case DenseWeights dense -> Field.floats(buffers, "weight", dense.values());
          case NBitsWeights nbits -> upload(buffers, nbits);
          case MlxWeights mlx -> upload(buffers, mlx);
          case QdqWeights qdq -> upload(buffers, qdq);
          default -> throw new IllegalArgumentException("dispatch refuses " + weights.format());
        };
  }

  /** Dense [N, K] weights of the activation type that are on the device already. */
  StoredWeights(long address, Signature signature) {
    matrixSize = (long) signature.n() * signature.k();
    nStride = signature.k();
    kStride = 1;
    elements = new Field(address, 0, signature.type().dtype().bits(), signature.type(), 0);
  }

  Field elements() {
    return elements;
  }

  Argument argument() {
    return new Argument.Struct(
        List.of(
            elements.argument(),
            zeros.argument(),
            scales.argument(),
            offsets.argument(),
            int64(groupOfK),
            int64(firstFactors),
            int64(matrixSize),
            int64(nStride),
            int64(kStride),
            int64(factorNStride),
            int64(zeroNStride),
            int64(factorKStride),
            int32(nGroup),
            int32(kGroup)));
  }

  private Field upload(Buffers buffers, NBitsWeights nbits) {
    NBitsFormat format = nbits.format();
    int blocks = format.blocks(nbits.k());
    nStride = (long) blocks * format.group();
    kGroup = format.group();
    factorKStride = 1;
    factorNStride = blocks;
    zeroNStride = blocks;
    scales = Field.floats(buffers, "scales", nbits.scales());
    Tensor zeroPoints = nbits.zeroPoints();
    if (zeroPoints == null) {
      zeros = Field.constant(format.defaultZeroPoint());
    } else if (format.zeroPoints() == NBitsFormat.ZeroPoints.FLOAT) {
      zeros = Field.floats(buffers, "zero_points", zeroPoints);
    } else {
      zeros = Field.integers(buffers, "zero_points", zeroPoints, format.bits());
      zeroNStride = format.zeroPointsShape(1, nbits.k()).count() * Byte.SIZE / format.bits();
    }
    Tensor groupIndex = nbits.groupIndex();
    if (groupIndex != null) {
      groupOfK = buffers.upload("g_idx", groupIndex.data());
    }
    return Field.integers(buffers, "weight", nbits.codes(), format.bits());
  }

  private Field upload(Buffers buffers, MlxWeights mlx) {
    MlxFormat format = mlx.format();
    boolean alongK = format.layout() == Layout.NK;
    kGroup = alongK ? format.group() : 1;
    nGroup = alongK ? 1 : format.group();
    factorNStride = alongK ? mlx.k() / kGroup : 1;
    factorKStride = alongK ? 1 : mlx.n() / nGroup;
    uploadFirstFactors(buffers, mlx, index -> index / format.group());
    SpecialCodes special = mlx.specialCodes();
    Tensor biases = mlx.biases();
    if (biases != null) {
      scales = Field.floats(buffers, "scales", mlx.scales());
      offsets = Field.floats(buffers, "biases", biases);
    } else {
      IntToDoubleFunction scale =
          format.mode() == MlxFormat.Mode.NVFP4
              ? code -> SmallFloats.e4m3(code, special) * mlx.scaleFactor()
              : code -> SmallFloats.e8m0(code, special);
      scales = Field.codes(buffers, "scales", mlx.scales(), Byte.SIZE, scale);
    }
    IntToDoubleFunction element =
        switch (format.mode()) {
          case AFFINE -> code -> code;
          case MXFP4, NVFP4 -> SmallFloats::e2m1;
          case MXFP8 -> code -> SmallFloats.e4m3(code, special);
        };
    return Field.codes(buffers, "weight", mlx.codes(), format.bits(), element);
  }

  private Field upload(Buffers buffers, QdqWeights qdq) {
    LinearQuantized quantized = qdq.quantized();
    int rank = qdq.shape().rank();
    kGroup = qdq.format().group();
    nGroup = (int) quantized.run(rank - (qdq.format().layout() == Layout.NK ? 2 : 1));
    // The place of a scale is linear in its group's position along each axis.
    factorKStride = kGroup < qdq.k() ? quantized.scaleIndex(kGroup * kStride) : 0;
    factorNStride = nGroup < qdq.n() ? quantized.scaleIndex(nGroup * nStride) : 0;
    zeroNStride = factorNStride;
    uploadFirstFactors(buffers, qdq, quantized::scaleIndex);
    scales = Field.floats(buffers, "scales", quantized.scales());
    Tensor zeroPoints = quantized.zeroPoints();
    if (zeroPoints != null) {
      zeros = Field.integers(buffers, "zero_points", zeroPoints, qdq.format().bits());
    }
    return Field.integers(buffers, "weight", quantized.codes(), qdq.format().bits());
  }

  private void uploadFirstFactors(
      Buffers buffers, Weights weights, LongUnaryOperator factorOfElement) {
    long matrices = weights.batch().count();
    if (matrices > 1) {
      long[] firsts =
          LongStream.range(0, matrices).map(i -> i * matrixSize).map(factorOfElement).toArray();
      firstFactors = buffers.upload("first scales", MemorySegment.ofArray(firsts));
    }
  }
}
