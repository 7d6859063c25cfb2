package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import assay.reference.format.part.Parts;
import assay.reference.format.part.Role;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;

/** One of MLX's quantization modes. Groups run along the stored matrix's last axis. */
public record MlxFormat(Mode mode, int bits, int group, Layout layout) implements Format {
  private static final Encoding E2M1 = Encoding.Codebook.of(16, SmallFloats::e2m1);

  /** What a code and a scale are. The first size in each list is MLX's default. */
  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  public enum Mode {
    AFFINE(List.of(4, 2, 3, 5, 6, 8), List.of(64, 32, 128)),
    MXFP4(List.of(4), List.of(32)),
    MXFP8(List.of(8), List.of(32)),
    NVFP4(List.of(4), List.of(16));

    private final List<Integer> bits;
    private final List<Integer> groups;

    Mode(List<Integer> bits, List<Integer> groups) {
      this.bits = bits;
      this.groups = groups;
    }

    public static Mode parse(String name) {
      for (Mode mode : values()) {
        if (mode.name().equalsIgnoreCase(name.strip())) {
          return mode;
        }
      }
      throw new BadInputException(
          "unknown mode '" + name + "': use one of " + Arrays.toString(values()));
    }

    public int defaultBits() {
      return bits.getFirst();
    }

    public int defaultGroup() {
      return groups.getFirst();
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public MlxFormat {
    checkChoice(mode, "bits", bits, mode.bits);
    checkChoice(mode, "group_size", group, mode.groups);
  }

  /** The mode's default sizes, with {@code transpose=true}. */
  public static MlxFormat of(Mode mode) {
    return new MlxFormat(mode, mode.defaultBits(), mode.defaultGroup(), Layout.NK);
  }

  public static MlxFormat affine(int bits, int group) {
    return new MlxFormat(Mode.AFFINE, bits, group, Layout.NK);
  }

  static Family family() {
    return new Family(
        all(),
        List.of(),
        (id, settings, _) -> parse(id, settings, Layout.NK),
        (id, settings, parts, _) ->
            MlxWeights.restore(parse(id, settings, Layout.of(settings)), settings, parts));
  }

  /** Missing sizes are the mode's defaults. */
  public static MlxFormat parse(String id, Settings settings, Layout layout) {
    Mode mode = Mode.parse(id);
    return new MlxFormat(
        mode,
        settings.number("bits").orElse(mode.defaultBits()),
        settings.number("group").orElse(mode.defaultGroup()),
        layout);
  }

  private static List<MlxFormat> all() {
    var formats = new ArrayList<MlxFormat>();
    for (Layout layout : Layout.values()) {
      for (Mode mode : Mode.values()) {
        for (int bits : mode.bits) {
          mode.groups.forEach(group -> formats.add(new MlxFormat(mode, bits, group, layout)));
        }
      }
    }
    return formats;
  }

  private static void checkChoice(Mode mode, String name, int value, List<Integer> choices) {
    if (!choices.contains(value)) {
      throw new BadInputException(
          "%s is %s, but %s takes %s".formatted(name, value, mode, new TreeSet<>(choices)));
    }
  }

  @Override
  public String id() {
    return mode.toString();
  }

  @Override
  public int kStep() {
    return layout == Layout.NK ? group : 1;
  }

  @Override
  public int nStep() {
    return layout == Layout.KN ? group : 1;
  }

  @Override
  public Map<String, Object> options() {
    Map<String, Object> options = Format.super.options();
    if (layout == Layout.KN) {
      options.put("transpose", false);
    }
    return options;
  }

  @Override
  public String operation(boolean gathered) {
    return gathered ? "gather_qmm" : "quantized_matmul";
  }

  @Override
  public List<Part> parts(FloatType floats, int n, int k) {
    Shape unpacked = layout.shape(Shape.SCALAR, n, k);
    int lines = (int) unpacked.size(0);
    int length = (int) unpacked.size(1);
    Part.Columns columns = layout == Layout.NK ? Part.Columns.ROW_EACH : Part.Columns.MINGLED;
    var e4m3 = new Encoding.E4m3(Encoding.E4m3.LastCode.DISPUTED);
    Encoding codes =
        switch (mode) {
          case AFFINE -> Encoding.Integers.unsigned(bits);
          case MXFP4, NVFP4 -> E2M1;
          case MXFP8 -> e4m3;
        };
    Encoding scales =
        switch (mode) {
          case AFFINE -> new Encoding.Floats(floats);
          case MXFP4, MXFP8 -> new Encoding.E8m0(127);
          case NVFP4 -> e4m3;
        };
    // A planner may ask about a row that is not whole groups.
    Shape words = Shape.of(lines, (long) length * bits / Integer.SIZE);
    Shape groups = Shape.of(lines, Math.ceilDiv(length, group));
    var parts = new ArrayList<Part>();
    parts.add(
        Part.of(
            "weight", DType.U32, words, columns, Field.inRows(Role.CODE, codes, lines, length, 1)));
    DType factors = mode == Mode.AFFINE ? floats.dtype() : DType.U8;
    parts.add(
        Part.of(
            "scales",
            factors,
            groups,
            columns,
            Field.inRows(Role.SCALE, scales, lines, length, group)));
    if (mode == Mode.AFFINE) {
      parts.add(
          Part.of(
              "biases",
              factors,
              groups,
              columns,
              Field.inRows(Role.OFFSET, scales, lines, length, group)));
    }
    return parts;
  }

  @Override
  public MlxWeights weights(Shape batch, int n, int k, Parts parts) {
    return new MlxWeights(
        this, parts.require("weight"), parts.require("scales"), parts.find("biases"));
  }

  /** The shape of the uint32 tensor that holds matrices of shape {@code unpacked}. */
  public Shape codesShape(Shape unpacked) {
    return unpacked.dropLast(1).append(groups(unpacked) * group * bits / Integer.SIZE);
  }

  /** The shape of the scales, and of the biases. */
  public Shape scalesShape(Shape unpacked) {
    return unpacked.dropLast(1).append(groups(unpacked));
  }

  private long groups(Shape unpacked) {
    long length = unpacked.size(-1);
    if (length % group != 0) {
      throw new BadInputException("a row of " + length + " is not whole groups of " + group);
    }
    return length / group;
  }

  @Override
  public String toString() {
    return (mode == Mode.AFFINE ? "affine %s-bit g%s".formatted(bits, group) : id())
        + (layout == Layout.KN ? " kn" : "");
  }
}
