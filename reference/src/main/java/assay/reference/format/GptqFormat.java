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
import java.util.Locale;
import java.util.Map;

/**
 * GPTQ: {@code (q − z) · s}, with each output's codes in a stream down a column of words.
 *
 * @param symmetric whether every zero point is {@code 2^(bits − 1)}, and none is stored
 * @param indexed whether {@code g_idx} assigns each k its group, as with act-order
 */
public record GptqFormat(int bits, int group, Version version, boolean symmetric, boolean indexed)
    implements CheckpointFormat {
  public static final List<Integer> BITS = List.of(2, 3, 4, 8);

  /** The values of {@code checkpoint_format}. */
  public enum Version {
    /** Stores each zero point less one. */
    GPTQ,
    GPTQ_V2;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public GptqFormat {
    if (!BITS.contains(bits)) {
      throw new BadInputException("bits is " + bits + ", but gptq takes 2, 3, 4 or 8");
    }
    Checks.dimension("group", group);
  }

  static Family family() {
    return CheckpointWeights.family(
        List.of(
            new GptqFormat(4, 128, Version.GPTQ, false, false),
            new GptqFormat(4, 32, Version.GPTQ, false, true),
            new GptqFormat(2, 64, Version.GPTQ_V2, false, false),
            new GptqFormat(3, 32, Version.GPTQ, false, false),
            new GptqFormat(8, WHOLE, Version.GPTQ, true, false)),
        List.of("checkpoint_format", "symmetric", "g_idx"),
        (id, settings, _) ->
            new GptqFormat(
                settings.number("bits").orElse(4),
                settings.group(id),
                settings.word("checkpoint_format", Version.values()).orElse(Version.GPTQ),
                settings.flag("symmetric").orElse(false),
                settings.flag("g_idx").orElse(false)));
  }

  @Override
  public String id() {
    return "gptq";
  }

  @Override
  public Layout layout() {
    return Layout.KN;
  }

  /** Codes fill whole words. */
  @Override
  public int kStep() {
    return Integer.SIZE / Integer.lowestOneBit(bits);
  }

  @Override
  public int nStep() {
    return kStep();
  }

  @Override
  public Map<String, Object> options() {
    Map<String, Object> options = CheckpointFormat.super.options();
    options.put("checkpoint_format", version);
    options.put("symmetric", symmetric);
    options.put("g_idx", indexed);
    return options;
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    var integers = Encoding.Integers.unsigned(bits);
    Field codes = Field.of(Role.CODE, integers, n, k, 1, Storage.inColumnsOfWords(bits, n));
    var parts = new ArrayList<Part>();
    parts.add(
        new Part(
            "weight",
            DType.I32,
            Shape.of((long) k * bits / Integer.SIZE, n),
            Columns.ELEMENT_EACH,
            symmetric
                ? List.of(codes, Field.fixedZeroPoint(1 << (bits - 1), n, k))
                : List.of(codes)));
    parts.add(Layout.KN.scales(floats, n, k, group));
    if (!symmetric) {
      var zeros = new Encoding.Integers(bits, false, version == Version.GPTQ ? 1 : 0);
      Shape shape = Shape.of(Math.ceilDiv(k, group), (long) n * bits / Integer.SIZE);
      Field field = Field.inColumns(Role.ZERO_POINT, zeros, n, k, group);
      parts.add(Part.of("zero_points", DType.I32, shape, Columns.MINGLED, field));
    }
    if (indexed) {
      parts.add(Part.groupIndex(k));
    }
    return parts;
  }

  @Override
  public String toString() {
    return "gptq %s-bit g%s".formatted(bits, options().get("group"))
        + (version == Version.GPTQ ? "" : " v2")
        + (symmetric ? " symmetric" : "")
        + (indexed ? " g_idx" : "");
  }
}
