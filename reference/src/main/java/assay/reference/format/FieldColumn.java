package assay.reference.format;

import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Role;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads any format whose groups run along K, by the fields of its parts. */
final class FieldColumn extends Column {
  /** A field, and the numbers of the line that was last read. */
  private static final class Reader {
    final Part part;
    final Field field;
    final Tensor stack;
    final int[] codes;
    final float[] values;

    /** Saves a call for each code, where the codes are few. */
    float @Nullable [] table;

    Reader(Part part, Field field, Tensor stack) {
      this.part = part;
      this.field = field;
      this.stack = stack;
      Encoding encoding = field.encoding();
      codes = field.newLine();
      values = new float[field.count() * encoding.width()];
      table = encoding.bits() < Short.SIZE ? toFloats(encoding.values().toArray()) : null;
    }

    private static float[] toFloats(double[] numbers) {
      float[] floats = new float[numbers.length];
      for (int i = 0; i < floats.length; i++) {
        floats[i] = (float) numbers[i];
      }
      return floats;
    }

    void read(long matrix, int line) {
      part.read(stack, matrix, field, line, codes);
      int width = field.encoding().width();
      if (table == null) {
        for (int i = 0; i < values.length; i++) {
          values[i] = field.encoding().value(codes[i], 0);
        }
      } else if (width == 1) {
        for (int i = 0; i < values.length; i++) {
          values[i] = table[codes[i]];
        }
      } else {
        for (int i = 0; i < field.count(); i++) {
          System.arraycopy(table, codes[i] * width, values, i * width, width);
        }
      }
    }
  }

  private final Map<Role, Reader> readers = new EnumMap<>(Role.class);
  private final float[] spare;

  /** The matrix whose shared fields were last read. */
  private long current = -1;

  FieldColumn(Weights weights, FloatType floats) {
    List<Part> parts = weights.format().parts(floats, weights.n(), weights.k());
    boolean hasOffsets =
        Part.find(parts, Role.OFFSET).or(() -> Part.find(parts, Role.SUB_OFFSET)).isPresent();
    super(weights.k(), runOf(weights, parts), Elements.of(parts, weights.parts()), hasOffsets);
    for (Part part : parts) {
      Tensor stack = weights.parts().require(part.name());
      part.fields().forEach(field -> readers.put(field.role(), new Reader(part, field, stack)));
    }
    spare = new float[groups];
    for (Reader reader : readers.values()) {
      reader.field.role().tabulates().ifPresent(role -> require(role).table = reader.values);
    }
  }

  /** The spans of a format's factors divide each other, unless one covers the whole line. */
  private static int runOf(Weights weights, List<Part> parts) {
    return parts.stream()
        .flatMap(part -> part.fields().stream())
        .filter(field -> field.role() != Role.CODE && field.role() != Role.SIGN)
        .filter(field -> field.role().tabulates().isEmpty())
        .mapToInt(Field::span)
        .reduce(Math.min(weights.format().group(), weights.k()), Math::min);
  }

  private Reader require(Role role) {
    return Objects.requireNonNull(readers.get(role));
  }

  @Override
  public boolean hasNanCodes() {
    return require(Role.CODE).field.encoding() instanceof Encoding.E4m3;
  }

  @Override
  public boolean hasFractionalZeros() {
    Reader zeroPoints = readers.get(Role.ZERO_POINT);
    return zeroPoints != null && !(zeroPoints.field.encoding() instanceof Encoding.Integers);
  }

  @Override
  public void read(long matrix, int n) {
    if (matrix != current) {
      readers.values().stream()
          .filter(reader -> reader.field.role().isShared())
          .forEach(reader -> reader.read(matrix, 0));
      current = matrix;
    }
    for (Reader reader : readers.values()) {
      if (!reader.field.role().isShared()) {
        reader.read(matrix, n);
      }
    }
    System.arraycopy(require(Role.CODE).values, 0, elements, 0, k);
    Reader signs = readers.get(Role.SIGN);
    for (int i = 0; signs != null && i < k; i++) {
      elements[i] *= signs.values[i];
    }
    spread(Role.ZERO_POINT, 0, zeros);
    multiply(Role.SCALE, Role.SUB_SCALE, scales);
    Reader divisor = readers.get(Role.SCALE_DIVISOR);
    for (int g = 0; divisor != null && g < groups; g++) {
      scales[g] /= divisor.values[0];
    }
    Reader addend = readers.get(Role.SCALE_ADDEND);
    for (int g = 0; addend != null && g < groups; g++) {
      scales[g] += addend.values[0];
    }
    if (readers.containsKey(Role.SUB_OFFSET)) {
      multiply(Role.OFFSET_SCALE, Role.SUB_OFFSET, offsets);
    } else {
      spread(Role.OFFSET, 0, offsets);
    }
  }

  /** In fp32, as the formats' libraries do it. */
  private void multiply(Role one, Role other, float[] products) {
    spread(one, 1, products);
    spread(other, 1, spare);
    for (int g = 0; g < groups; g++) {
      products[g] *= spare[g];
    }
  }

  /** Gives each group its number of a field. */
  private void spread(Role role, float absent, float[] byGroup) {
    Reader reader = readers.get(role);
    if (reader == null || reader.values.length == 1) {
      Arrays.fill(byGroup, reader == null ? absent : reader.values[0]);
      return;
    }
    Reader index = readers.get(Role.GROUP_INDEX);
    for (int g = 0; g < groups; g++) {
      byGroup[g] = reader.values[index == null ? g * run / reader.field.span() : index.codes[g]];
    }
  }
}
