package assay.files.internal.gguf;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseWeights;
import assay.reference.format.GgufFormat;
import assay.reference.format.GgufWeights;
import assay.reference.format.Layout;
import assay.reference.format.Weights;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** ggml's tensor types. Those that Assay cannot check are here to be named and measured. */
enum GgmlType {
  F32(0, 1, 4),
  F16(1, 1, 2),
  Q4_0(2, GgufFormat.Q4_0),
  Q4_1(3, 32, 20),
  Q5_0(6, 32, 22),
  Q5_1(7, 32, 24),
  Q8_0(8, GgufFormat.Q8_0),
  Q8_1(9, 32, 36),
  Q2_K(10, 256, 84),
  Q3_K(11, 256, 110),
  Q4_K(12, GgufFormat.Q4_K),
  Q5_K(13, GgufFormat.Q5_K),
  Q6_K(14, GgufFormat.Q6_K),
  Q8_K(15, 256, 292),
  IQ2_XXS(16, 256, 66),
  IQ2_XS(17, 256, 74),
  IQ3_XXS(18, 256, 98),
  IQ1_S(19, 256, 50),
  IQ4_NL(20, 32, 18),
  IQ3_S(21, 256, 110),
  IQ2_S(22, 256, 82),
  IQ4_XS(23, 256, 136),
  I8(24, 1, 1),
  I16(25, 1, 2),
  I32(26, 1, 4),
  I64(27, 1, 8),
  F64(28, 1, 8),
  IQ1_M(29, 256, 56),
  BF16(30, 1, 2),
  TQ1_0(34, 256, 54),
  TQ2_0(35, 256, 66),
  MXFP4(39, GgufFormat.MXFP4),
  NVFP4(40, 64, 36),
  Q1_0(41, 128, 18),
  /** Any that is newer than this list, or was dropped from ggml. Its size is not known. */
  UNKNOWN(-1, 1, 0);

  private final int id;
  private final int blockValues;
  private final int blockBytes;
  private final @Nullable GgufFormat format;

  GgmlType(int id, int blockValues, int blockBytes) {
    this(id, blockValues, blockBytes, null);
  }

  GgmlType(int id, GgufFormat format) {
    this(id, format.blockValues(), format.blockBytes(), format);
  }

  GgmlType(int id, int blockValues, int blockBytes, @Nullable GgufFormat format) {
    this.id = id;
    this.blockValues = blockValues;
    this.blockBytes = blockBytes;
    this.format = format;
  }

  static GgmlType of(long id) {
    return Arrays.stream(values()).filter(type -> type.id == id).findFirst().orElse(UNKNOWN);
  }

  boolean isQuantized() {
    return blockValues > 1 || this == UNKNOWN;
  }

  Optional<FloatType> floatType() {
    return Arrays.stream(FloatType.values()).filter(type -> type.name().equals(name())).findFirst();
  }

  long bytes(Shape shape) {
    long length = shape.rank() == 0 ? 1 : shape.size(-1);
    if (length % blockValues != 0) {
      throw new BadInputException(
          "a row of " + length + " is not whole " + this + " blocks of " + blockValues);
    }
    return shape.count() / blockValues * blockBytes;
  }

  Weights weights(Shape shape, MemorySegment data) {
    if (format != null) {
      return new GgufWeights(format, shape, data);
    }
    FloatType type =
        floatType()
            .orElseThrow(() -> new CannotCheckException("GGUF type " + this + " is not supported"));
    return new DenseWeights(new Tensor(type.dtype(), shape, data), Layout.NK);
  }
}
