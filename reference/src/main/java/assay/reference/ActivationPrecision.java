package assay.reference;

import java.util.Locale;
import java.util.Optional;

/**
 * What a kernel may do to x before it multiplies.
 *
 * @param group how many activations share a quantizer's scale; {@link #WHOLE_ROW} for all K
 * @param scales the type in which a group's scale and its sum are kept
 * @param floor a group's largest magnitude may count as this much, if it is less
 */
public record ActivationPrecision(Kind kind, int group, Scales scales, float floor) {
  /** Above this, a floor would excuse the loss of ordinary activations. */
  public static final float MAX_FLOOR = 0.01f;

  public static final int WHOLE_ROW = Integer.MAX_VALUE;
  public static final ActivationPrecision EXACT = of(Kind.EXACT);

  /** The type that x may be turned into. */
  public enum Kind {
    EXACT,
    F16,
    BF16,
    TF32,
    INT8,
    E4M3;

    /** Whether x is divided by a scale that comes from each group's largest magnitude. */
    public boolean quantizes() {
      return this == INT8 || this == E4M3;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The type of a quantizer's scales. */
  public enum Scales {
    F32,
    F16,
    E8M0;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public ActivationPrecision {
    if (group < 1) {
      throw new BadInputException("activation_group is " + group + ", but must be at least 1");
    }
    if (!(floor >= 0 && floor <= MAX_FLOOR)) {
      throw new BadInputException(
          "activation_floor is " + floor + ", but must be from 0 to " + MAX_FLOOR);
    }
    if (!kind.quantizes() && (group != WHOLE_ROW || scales != Scales.F32 || floor != 0)) {
      throw new BadInputException(
          "activation_group, activation_scales and activation_floor need activations int8 or e4m3, not "
              + kind);
    }
  }

  public ActivationPrecision(Kind kind, int group, Scales scales) {
    this(kind, group, scales, 0);
  }

  public ActivationPrecision withFloor(float other) {
    return new ActivationPrecision(kind, group, scales, other);
  }

  /** For a quantizer, this is one fp32 scale for each row. */
  public static ActivationPrecision of(Kind kind) {
    return new ActivationPrecision(kind, WHOLE_ROW, Scales.F32);
  }

  /** The 16-bit type that x may be rounded to. */
  public Optional<FloatType> roundedType() {
    return switch (kind) {
      case F16 -> Optional.of(FloatType.F16);
      case BF16 -> Optional.of(FloatType.BF16);
      default -> Optional.empty();
    };
  }

  String groupName() {
    return group == WHOLE_ROW ? "K" : Integer.toString(group);
  }

  static int parseGroup(String text) {
    String name = text.strip();
    if (name.equalsIgnoreCase("K")) {
      return WHOLE_ROW;
    }
    if (!name.matches("\\d{1,9}")) {
      throw new BadInputException("activation_group is '" + name + "', but must be a size or K");
    }
    return Integer.parseInt(name);
  }

  static float parseFloor(String text) {
    try {
      return Float.parseFloat(text);
    } catch (NumberFormatException _) {
      throw new BadInputException(
          "activation_floor is '" + text.strip() + "', but must be a number");
    }
  }

  @Override
  public String toString() {
    return kind
        + " activations"
        + (kind.quantizes() ? " in groups of %s with %s scales".formatted(groupName(), scales) : "")
        + (floor == 0 ? "" : " and a floor of " + floor);
  }
}
