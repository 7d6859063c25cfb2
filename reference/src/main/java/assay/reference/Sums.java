package assay.reference;

import java.util.Locale;

/** What a kernel keeps its sums in. */
public enum Sums {
  F32(FloatType.F32),
  /**
   * fp32's range with 14 significant bits, cut toward zero. Tensor cores sum fp8 so: in {@code
   * wgmma} on Hopper, and in {@code mma} on Ada.
   */
  F22(FloatType.F32),
  F16(FloatType.F16),
  BF16(FloatType.BF16);

  private static final int F22_PRECISION = 14;

  private final FloatType container;

  Sums(FloatType container) {
    this.container = container;
  }

  public static Sums of(FloatType type) {
    return valueOf(type.name());
  }

  /** Takes the spellings of {@link FloatType#parse} too. */
  public static Sums parse(String name) {
    if (name.strip().matches("(?i)fp?22")) {
      return F22;
    }
    try {
      return of(FloatType.parse(name));
    } catch (BadInputException e) {
      throw new BadInputException(
          "unknown float type '" + name + "': use f32, f22, f16 or bf16", e);
    }
  }

  /** The type that holds such a sum, and whose range it has. */
  public FloatType container() {
    return container;
  }

  /** The significant bits. */
  public int precision() {
    return this == F22 ? F22_PRECISION : container.precision();
  }

  public double unitRoundoff() {
    return Math.scalb(1.0, -precision());
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
