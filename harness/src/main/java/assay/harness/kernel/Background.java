package assay.harness.kernel;

import assay.files.Computes;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import assay.reference.format.part.Role;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * For each of a product's buffers, a byte that fills the columns which have no weights of their
 * own. Every factor of such a weight counts.
 *
 * @param leastWeight the smallest magnitude among those weights; 0 if they differ in sign, so that
 *     missing terms could cancel
 */
record Background(Map<String, Byte> bytes, double leastWeight) {
  private static final int FLOAT = 0x3e;
  private static final int ADDEND = 0x40;
  private static final int NEGATIVE_FLOAT = 0xc1;
  private static final int E4M3_ONE = 0x38;
  private static final int E8M0_ONE = 0x7f;

  /** A few such terms do not overflow fp16. */
  private static final double LARGEST_WEIGHT = 1 << 12;

  static Background of(Computes computes) {
    Format format = computes.format();
    List<Part> parts = computes.parts(format.nStep(), terms(format));
    boolean blocks =
        parts.getFirst().fields().stream().anyMatch(field -> field.role() == Role.SCALE);
    // One byte is all of a block's fields at once, so the one that suits them must be looked for.
    return (blocks ? IntStream.range(0, 256) : IntStream.of(0))
        .mapToObj(
            guess ->
                measure(
                    computes, parts, part -> blocks ? guess : byteFor(part.fields().getFirst())))
        .flatMap(Optional::stream)
        .max(Comparator.comparingDouble(Background::leastWeight))
        .orElseThrow();
  }

  private static int terms(Format format) {
    return Math.max(format.kStep(), format.group() == Format.WHOLE ? 1 : format.group());
  }

  private static int byteFor(Field field) {
    return switch (field.encoding()) {
      case Encoding.Floats _ ->
          field.role() == Role.ZERO_POINT
              ? NEGATIVE_FLOAT
              : field.role() == Role.OFFSET ? ADDEND : FLOAT;
      case Encoding.E4m3 _ -> E4M3_ONE;
      case Encoding.E8m0 _ -> E8M0_ONE;
      case Encoding.Codebook book -> book.value(0x77 % book.size(), 0) == 0 ? 0xee : 0x77;
      // Every column must get the same zero point, even if they cross bytes.
      case Encoding.Integers integers ->
          field.role() == Role.CODE ? 0xff : Byte.SIZE % integers.bits() == 0 ? 0x55 : 0;
    };
  }

  /** Nothing, if the weights are too large. */
  private static Optional<Background> measure(
      Computes computes, List<Part> parts, ToIntFunction<Part> fill) {
    var bytes = new HashMap<>(Map.of("bias", (byte) ADDEND));
    Parts tensors = Parts.NONE;
    for (Part part : parts) {
      byte value = (byte) fill.applyAsInt(part);
      Tensor tensor = part.allocate(Shape.SCALAR);
      Field first = part.fields().getFirst();
      if (first.role().tabulates().isPresent()) {
        int[] table =
            IntStream.range(0, first.count()).map(Part.usualTable(parts, first)).toArray();
        part.write(tensor, 0, first, 0, table);
      } else if (first.role() != Role.GROUP_INDEX) {
        tensor.data().fill(value);
        bytes.put(part.name(), value);
      }
      tensors = tensors.with(part.name(), tensor);
    }
    Format format = computes.format();
    Tensor weights =
        format
            .weights(Shape.SCALAR, format.nStep(), terms(format), tensors)
            .dequantize(FloatType.F32);
    DoubleSummaryStatistics range =
        LongStream.range(0, weights.count()).mapToDouble(weights::getDouble).summaryStatistics();
    return Math.max(range.getMax(), -range.getMin()) <= LARGEST_WEIGHT
        ? Optional.of(new Background(bytes, Math.max(0, Math.max(range.getMin(), -range.getMax()))))
        : Optional.empty();
  }

  /** Indices and tables keep the values that they were drawn with. */
  boolean fills(String buffer) {
    return bytes.containsKey(buffer);
  }

  byte byteOf(String buffer) {
    return Objects.requireNonNull(bytes.get(buffer), buffer);
  }
}
