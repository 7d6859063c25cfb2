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
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One of ggml's tensor types. Those that Assay cannot check are here to be named and measured.
 *
 * @param blockBytes 0 for a type that is newer than Assay, or was dropped from ggml
 */
record GgmlType(String name, int blockValues, int blockBytes, @Nullable GgufFormat format) {
  static final GgmlType UNKNOWN = new GgmlType("UNKNOWN", 1, 0, null);

  /** Plain numbers, and the two block types that only activations have. */
  private static final Map<Long, GgmlType> OTHERS =
      Map.of(
          0L, plain("F32", 4),
          1L, plain("F16", 2),
          9L, new GgmlType("Q8_1", 32, 36, null),
          15L, new GgmlType("Q8_K", 256, 292, null),
          24L, plain("I8", 1),
          25L, plain("I16", 2),
          26L, plain("I32", 4),
          27L, plain("I64", 8),
          28L, plain("F64", 8),
          30L, plain("BF16", 2));

  private static GgmlType plain(String name, int bytes) {
    return new GgmlType(name, 1, bytes, null);
  }

  static GgmlType of(long number) {
    return GgufFormat.numbered(number)
        .map(
            format ->
                new GgmlType(format.name(), format.blockValues(), format.blockBytes(), format))
        .orElse(OTHERS.getOrDefault(number, UNKNOWN));
  }

  boolean isQuantized() {
    return blockValues > 1 || equals(UNKNOWN);
  }

  Optional<FloatType> floatType() {
    return Arrays.stream(FloatType.values()).filter(type -> type.name().equals(name)).findFirst();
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

  @Override
  public String toString() {
    return name;
  }
}
