package assay.golden;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.reference.BadInputException;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.Weights;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Role;
import assay.reference.format.part.Stack;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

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

  /** A stack of matrices, if the format {@link Format#stacks}. */
  public Weights weights(Format format, FloatType type, Shape batch, int n, int k) {
    if (k % format.kStep() != 0 || n % format.nStep() != 0) {
      throw new BadInputException(
          "%s needs K a multiple of %s and N of %s, but K = %s and N = %s"
              .formatted(format, format.kStep(), format.nStep(), k, n));
    }
    if (batch.rank() > 0 && !format.stacks()) {
      throw new BadInputException(format.id() + " holds one matrix, not a stack");
    }
    List<Part> parts = format.parts(type, n, k);
    var stack =
        new Stack(
            parts,
            batch,
            part -> part.dtype().isFloat() ? part.allocate(batch) : bits(part.allocate(batch)));
    double span = spanOfCodes(parts);
    stack.fill(
        _ -> {
          var scales = new ArrayList<Double>();
          return (field, codes) -> draw(format, parts, field, codes, span, scales);
        });
    return format.weights(batch, n, k, stack.tensors());
  }

  /** How many scales lie between the least and the largest weight of a group. */
  private static double spanOfCodes(List<Part> parts) {
    Encoding codes = Part.find(parts, Role.CODE).orElseThrow().encoding();
    double subScale =
        Part.find(parts, Role.SUB_SCALE).map(field -> field.encoding().largest()).orElse(1.0);
    return subScale
        * (codes instanceof Encoding.Integers ? 1 << codes.bits() : 2 * codes.largest());
  }

  /** Returns false for a field that keeps its random bits. {@code scales} are those of its line. */
  private boolean draw(
      Format format, List<Part> parts, Field field, int[] codes, double span, List<Double> scales) {
    Encoding encoding = field.encoding();
    boolean floats = encoding instanceof Encoding.Floats;
    IntUnaryOperator code =
        switch (field.role()) {
          case CODE ->
              floats
                  ? _ -> encoding.encode(random.nextGaussian() * WEIGHT_DEVIATION)
                  : undisputed(encoding);
          case ZERO_POINT ->
              floats ? _ -> encoding.encode(random.nextDouble(-1, span)) : undisputed(encoding);
          case SCALE, OFFSET_SCALE ->
              _ -> {
                // The codes then span a few deviations.
                double size = random.nextDouble(2, 6) * WEIGHT_DEVIATION / span;
                scales.add(floats && random.nextBoolean() ? -size : size);
                return encoding.encode(scales.getLast());
              };
          case OFFSET -> i -> encoding.encode(-scales.get(i) * random.nextDouble(0.3, 0.7) * span);
          case GROUP_INDEX -> groupIndex(format, codes.length);
          case SCALE_DIVISOR -> _ -> encoding.encode(random.nextDouble(0.5, 2));
          case SCALE_ADDEND -> _ -> encoding.encode(12 * WEIGHT_DEVIATION / span);
          case CODE_TABLE, SUB_SCALE_TABLE -> Part.usualTable(parts, field);
          case SIGN, SUB_SCALE, SUB_OFFSET -> null;
        };
    if (code != null) {
      Arrays.setAll(codes, code);
    }
    return code != null;
  }

  /** Null if any bits will do. */
  private @Nullable IntUnaryOperator undisputed(Encoding encoding) {
    int top = (1 << encoding.bits()) - 1;
    return encoding.undisputed(top) == top
        ? null
        : _ -> encoding.undisputed(random.nextInt(top + 1));
  }

  private IntUnaryOperator groupIndex(Format format, int k) {
    if (format.allowsUnevenGroups()) {
      return _ -> random.nextInt(Math.ceilDiv(k, format.group()));
    }
    var order = new ArrayList<>(IntStream.range(0, k).boxed().toList());
    Collections.shuffle(order, random);
    return i -> order.get(i) / format.group();
  }

  private Tensor bits(Tensor tensor) {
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
