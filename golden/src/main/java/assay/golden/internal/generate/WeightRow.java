package assay.golden.internal.generate;

import assay.golden.internal.generate.Values.WeightStyle;
import assay.harness.Dice;
import assay.reference.FloatType;
import java.util.Arrays;
import java.util.List;

/**
 * Draws the parts of one stored row. Each part has a stream of its own, so a shorter row is the
 * start of a longer one, and a shrunk case keeps its numbers.
 */
final class WeightRow {
  private final WeightStyle style;
  private final int spread;
  private final int keepOneIn;
  private final Dice codes;
  private final Dice scales;
  private final Dice zeros;
  private final Dice signs;
  private final Dice subScales;
  private final long row;
  private final int constant;
  private final int range;
  private final int drop;
  private int runCode;
  private int runLeft;
  private double lastScale = Double.NaN;

  /**
   * @param spread the octaves over which exact scales vary
   * @param keepOneIn how rare the weights of a sparse row are
   */
  WeightRow(WeightStyle style, FloatType type, int spread, int keepOneIn, long seed, long row) {
    this.style = style;
    this.spread = spread;
    this.keepOneIn = keepOneIn;
    this.row = row;
    Dice dice = Dice.of(seed, row);
    codes = new Dice(dice.bits());
    scales = new Dice(dice.bits());
    zeros = new Dice(dice.bits());
    constant = (int) dice.bits();
    range = Numbers.range(type, dice);
    drop = dice.percent(50) ? 0 : dice.between(0, range);
    signs = new Dice(dice.bits());
    subScales = new Dice(dice.bits());
  }

  /** The next unsigned code. */
  int code(int bits) {
    int top = (1 << bits) - 1;
    return switch (style) {
      case CONSTANT -> constant & top;
      case SATURATED -> saturated(top);
      case FAINT -> codes.below(keepOneIn) == 0 ? 1 : 0;
      case POSITIVE -> top - codes.below(1 + top / 4);
      case RUNS -> {
        if (runLeft-- == 0) {
          runLeft = codes.oneOf(0, 0, 2, 7, 15, 31, 70, 300);
          runCode = extreme(top, codes);
        }
        yield runCode;
      }
      case EXACT, SPARSE, ORDINARY, WILD -> (int) codes.bits() & top;
    };
  }

  /** The next {@code count} of them. */
  void codes(int bits, int[] drawn, int count) {
    switch (style) {
      case CONSTANT, SATURATED -> Arrays.fill(drawn, 0, count, code(bits));
      case EXACT, SPARSE, ORDINARY, WILD -> anyCodes((1 << bits) - 1, drawn, count);
      case FAINT, POSITIVE, RUNS -> eachCode(bits, drawn, count);
    }
  }

  private void anyCodes(int top, int[] drawn, int count) {
    for (int i = 0; i < count; i++) {
      drawn[i] = (int) codes.bits() & top;
    }
  }

  private void eachCode(int bits, int[] drawn, int count) {
    for (int i = 0; i < count; i++) {
      drawn[i] = code(bits);
    }
  }

  /** The next code of signs, of which 0 makes all positive. */
  int sign(int bits) {
    boolean alike =
        style == WeightStyle.CONSTANT
            || style == WeightStyle.POSITIVE
            || style == WeightStyle.SATURATED;
    return alike ? 0 : signs.below(1 << bits);
  }

  /** The code of the next group's own factor of its block's scale. */
  int subScale(int bits) {
    int top = (1 << bits) - 1;
    return switch (style) {
      case CONSTANT, POSITIVE -> (constant >>> 8 & top) | 1;
      case RUNS -> extreme(top, subScales);
      case SATURATED -> row / 4 % 2 == 0 ? top : top / 2;
      case EXACT, SPARSE, FAINT, ORDINARY, WILD -> subScales.below(top + 1);
    };
  }

  /** The next group's zero point, as a code. */
  int zeroPoint(int bits) {
    int top = (1 << bits) - 1;
    return switch (style) {
      case CONSTANT -> (constant + 1 + (constant >>> 16) % top) & top;
      case FAINT -> 0;
      case SATURATED -> top - saturated(top);
      case POSITIVE -> zeros.below(1 + top / 4);
      case RUNS -> extreme(top, zeros);
      case EXACT, SPARSE, ORDINARY, WILD -> (int) zeros.bits() & top;
    };
  }

  /** The next zero point of a format that takes any number, up to 2^bits in magnitude. */
  double realZeroPoint(int bits) {
    return switch (style) {
      case ORDINARY -> (zeros.fraction() * 1.25 - 0.25) * (1 << bits);
      case WILD -> Numbers.wild(FloatType.F32, Math.min(range, 24), zeros) * (1 << (bits - 1));
      case EXACT -> zeroPoint(bits) * (zeros.percent(10) ? -1 : 1) / (1.0 + (constant & 1));
      case CONSTANT, POSITIVE, SPARSE, FAINT, RUNS, SATURATED -> zeroPoint(bits);
    };
  }

  /** The next scale, below 2 in magnitude. */
  double scale(FloatType type) {
    double power = Math.scalb(1.0, -scales.between(0, spread));
    boolean first = Double.isNaN(lastScale);
    lastScale =
        switch (style) {
          case EXACT -> scales.sign() * power;
          case CONSTANT, SATURATED -> first ? scales.sign() * power : lastScale;
          case POSITIVE -> power;
          case FAINT ->
              scales.sign() * ((constant & 7) == 7 ? scales.significand(type.precision()) : 1);
          case SPARSE -> scales.below(keepOneIn) == 0 ? scales.sign() * power : 0;
          case RUNS ->
              !first && scales.percent(40) ? lastScale : scales.oneOf(1, 1, 1, -1, -1, 0) * power;
          case ORDINARY -> scales.sign() * power * scales.significand(type.precision());
          case WILD -> Math.scalb(Numbers.wild(type, range, scales), -drop);
        };
    return lastScale;
  }

  /**
   * The next dense weights, below 2 in magnitude; an exact one is an integer of {@code bits} bits.
   *
   * @param scratch as long as {@code drawn}
   */
  void dense(FloatType type, int bits, double[] drawn, int[] scratch) {
    switch (style) {
      case ORDINARY -> bells(drawn);
      case WILD, FAINT, SPARSE -> eachDense(type, bits, drawn);
      case EXACT, CONSTANT, SATURATED, POSITIVE, RUNS -> {
        codes(bits + 1, scratch, drawn.length);
        exact(scratch, bits, drawn);
      }
    }
  }

  private void bells(double[] drawn) {
    for (int i = 0; i < drawn.length; i++) {
      drawn[i] = 2 * codes.bell();
    }
  }

  private void eachDense(FloatType type, int bits, double[] drawn) {
    for (int i = 0; i < drawn.length; i++) {
      if (style == WeightStyle.SPARSE) {
        drawn[i] = codes.below(keepOneIn) == 0 ? exact(code(bits + 1), bits) : 0;
      } else {
        drawn[i] = style == WeightStyle.WILD ? scale(type) : code(1) * codes.sign();
      }
    }
  }

  private void exact(int[] from, int bits, double[] drawn) {
    for (int i = 0; i < drawn.length; i++) {
      drawn[i] = exact(from[i], bits);
    }
  }

  private double exact(int code, int bits) {
    int size = style == WeightStyle.RUNS ? code >> 1 : Math.max(1, code >> 1);
    int negative = style == WeightStyle.POSITIVE ? 0 : code & 1;
    return (2.0 - 4 * negative) * size / (1 << bits);
  }

  /** The ends of unsigned and of signed codes, by turns. */
  private int saturated(int top) {
    return List.of(top / 2 + 1, top, top / 2, 0).get((int) (row % 4));
  }

  private static int extreme(int top, Dice dice) {
    return dice.oneOf(0, 0, top, top, 1, top - 1, top / 2, top / 2 + 1, (int) dice.bits() & top);
  }
}
