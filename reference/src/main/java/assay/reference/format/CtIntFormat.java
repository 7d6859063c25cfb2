package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Part.Columns;
import assay.reference.format.part.Role;
import assay.reference.format.part.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The {@code pack-quantized} integers of compressed-tensors: {@code (q − z) · s}, in rows of words.
 *
 * @param symmetric whether every zero point is {@code 2^(bits − 1)}, and none is stored
 * @param indexed whether {@code g_idx} assigns each k its group
 */
public record CtIntFormat(int bits, int group, boolean symmetric, boolean indexed)
    implements CheckpointFormat {
  public static final List<Integer> BITS = List.of(2, 4, 8);

  public CtIntFormat {
    if (!BITS.contains(bits)) {
      throw new BadInputException("bits is " + bits + ", but ct-int takes 2, 4 or 8");
    }
    Checks.dimension("group", group);
  }

  static Family family() {
    return CheckpointWeights.family(
        List.of(
            new CtIntFormat(4, 128, true, false),
            new CtIntFormat(4, 32, false, true),
            new CtIntFormat(8, WHOLE, false, false)),
        List.of("symmetric", "g_idx"),
        (id, settings, _) ->
            new CtIntFormat(
                settings.number("bits").orElse(4),
                settings.group(id),
                settings.flag("symmetric").orElse(false),
                settings.flag("g_idx").orElse(false)));
  }

  @Override
  public String id() {
    return "ct-int";
  }

  @Override
  public Map<String, Object> options() {
    Map<String, Object> options = CheckpointFormat.super.options();
    options.put("symmetric", symmetric);
    options.put("g_idx", indexed);
    return options;
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    var integers = Encoding.Integers.unsigned(bits);
    int perWord = Integer.SIZE / bits;
    long words = Math.ceilDiv(k, perWord);
    Field codes = Field.inRows(Role.CODE, integers, n, k, 1).paddedTo(words * perWord);
    var parts = new ArrayList<Part>();
    parts.add(
        new Part(
            "weight",
            DType.I32,
            Shape.of(n, words),
            Columns.ROW_EACH,
            symmetric
                ? List.of(codes, Field.fixedZeroPoint(1 << (bits - 1), n, k))
                : List.of(codes)));
    parts.add(Layout.NK.scales(floats, n, k, group));
    if (!symmetric) {
      int groups = Math.ceilDiv(k, group);
      Storage storage =
          Storage.at(
              bits,
              (line, i) -> (line / perWord * groups + i) * Integer.SIZE + line % perWord * bits);
      Shape shape = Shape.of(Math.ceilDiv(n, perWord), groups);
      Field field = Field.of(Role.ZERO_POINT, integers, n, k, group, storage);
      parts.add(Part.of("zero_points", DType.I32, shape, Columns.MINGLED, field));
    }
    if (indexed) {
      parts.add(Part.groupIndex(k));
    }
    return parts;
  }

  @Override
  public String toString() {
    return "ct-int %s-bit g%s".formatted(bits, options().get("group"))
        + (symmetric ? " symmetric" : "")
        + (indexed ? " g_idx" : "");
  }
}
