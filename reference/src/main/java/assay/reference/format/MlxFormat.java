package assay.reference.format;

import assay.reference.BadInputException;
import assay.reference.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;

/** One of MLX's quantization modes. Groups run along the stored matrix's last axis. */
public record MlxFormat(Mode mode, int bits, int group, Layout layout) implements Format {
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

  static List<MlxFormat> all() {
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
