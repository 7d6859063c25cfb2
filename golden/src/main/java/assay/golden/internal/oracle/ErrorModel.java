package assay.golden.internal.oracle;

import assay.golden.internal.simd.Float64Sums;
import assay.golden.internal.simd.LinearTerms;
import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.Expression;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Sums;
import assay.reference.Types;
import assay.reference.format.Column;
import assay.reference.format.Elements;
import assay.reference.format.Format;

/**
 * The float64 value of an output, and how far from it a kernel that keeps a contract can land.
 *
 * <p>If each operation multiplies its result by some {@code 1 + δ} with {@code |δ| ≤ u}, and no
 * term t passes through more than d of them, the computed sum is {@code Σ t·Π(1 + δ)}. So it errs
 * by at most {@code ((1 + u)^d − 1)·Σ|t|}. Adding zero is exact, so d counts the activations that
 * are not zero, and the groups if zero points or biases can be summed apart, up to the depth.
 * Forming a term adds 1 for the product, 3 for a quantized weight, 1 for α, 2 for a bias and 2 for
 * a quantized x.
 *
 * <p>Underflow takes one least subnormal of the sums' type for each operation, or one least normal
 * under flushing, times whatever a factored kernel may multiply it by afterwards.
 */
final class ErrorModel {
  /** Twice fp32's unit roundoff, because tensor cores cut toward zero. */
  private static final double F32_STEP = 2 * FloatType.F32.unitRoundoff();

  private static final double F64_STEP = 0x1p-52;

  /** Of a kernel's own E4M3 codes, over the largest activation: up to twice what is needed. */
  private static final double LARGEST_SCALE = 2.0 / 448;

  private static final int TERMS_BEFORE_SHORTCUT = 32;

  static final long MANTISSA_BITS = (1L << 52) - 1;

  final Sums sums;
  final double alpha;
  final long depth;
  final int formingRoundings;
  final double step;
  final double floor;
  final Coarsening coarsening;

  /** The unit roundoff of a 16-bit type that weights may be rounded to, or else 0. */
  final double weightRoundoff;

  private final Types types;
  private final FloatType roundedType;
  private final FloatType outputType;
  private final boolean quantized;
  private final boolean flushes;
  private final double logStep;

  /** The most that one underflowing operation loses. */
  private final double tiny;

  private final int group;
  private final SubScales subScales;

  ErrorModel(Product product, Contract contract, FloatType outputType, int rows) {
    this.outputType = outputType;
    types = product.types();
    roundedType = contract.activations().roundedType().orElse(types.working());
    coarsening = new Coarsening(product, contract);
    sums = contract.sums();
    Format format = product.weights().format();
    quantized = format.isQuantized();
    group = format.group();
    subScales = SubScales.of(format);
    flushes = contract.subnormals() == Contract.Subnormals.FLUSHED;
    alpha = product.alpha();
    depth = depth(contract, rows, product);
    formingRoundings =
        1
            + (quantized ? 3 : 0)
            + (alpha == 1 ? 0 : 1)
            + (product.biases() == null ? 0 : 2)
            + (coarsening.quantizes() || types.quantized() != null ? 2 : 0);
    step = step(sums);
    logStep = StrictMath.log1p(step);
    weightRoundoff =
        new WeightSlack(product, contract).narrows() ? types.working().unitRoundoff() : 0;
    floor = tensorCoreFloor(types.x());
    tiny = flushes ? sums.container().minNormal() : sums.container().minSubnormal();
  }

  /**
   * The relative error of one operation in a sum of this type.
   *
   * <p>An H100's mma cuts 17 addends to 2⁻²⁵ of the largest, and their sum to fp32. That is
   * 5.25·2⁻²³ for 16 terms, or under 6 steps. With f22 sums, b products and the sum so far are cut
   * to 2⁻¹³ of the largest, which loses nothing itself, and the new sum to 14 bits: {@code b + 1 ≤
   * 2b} cuts of under 2⁻¹³·S each.
   */
  static double step(Sums sums) {
    return switch (sums) {
      case F32 -> F32_STEP;
      case F22 -> 4 * sums.unitRoundoff() + F32_STEP;
      case F16, BF16 -> sums.unitRoundoff() + F32_STEP;
    };
  }

  /**
   * The size by which a tensor core aligns a term. With so few bits it shows that a subnormal E4M3
   * code, of x or of a weight, counts as the least normal one.
   */
  double alignedSize(ActivationRow x, OracleColumn column, int k) {
    LinearTerms terms = column.terms();
    double activation = Math.abs(x.values[k - x.from]);
    double weight = terms.size(k);
    if (sums != Sums.F22 || activation == 0 || weight == 0) {
      return Math.max(activation, floor) * weight;
    }
    double scale = x.coded == null ? x.largest * LARGEST_SCALE : x.coded.scale(k);
    double weightScale = quantized ? Math.abs(terms.scales[k >>> terms.shift]) : 0;
    return Math.max(activation, Math.max(floor, CodedRow.LEAST_NORMAL_CODE * scale))
        * Math.max(weight, CodedRow.LEAST_NORMAL_CODE * weightScale);
  }

  /** Tensor cores align terms by exponent, and a subnormal has the least normal's exponent. */
  static double tensorCoreFloor(FloatType type) {
    return type == FloatType.F32 ? 0 : type.minNormal();
  }

  private static long depth(Contract contract, int rows, Product product) {
    Expression expression = contract.depth();
    long depth =
        expression == null ? Long.MAX_VALUE : expression.evaluate(rows, product.k(), product.n());
    if (depth < 0) {
      throw new BadInputException("depth '" + expression + "' is negative at K = " + product.k());
    }
    return depth;
  }

  void answer(ActivationRow x, OracleColumn column, double bias, Outputs outputs, int index) {
    column.sum(x);
    double sum = column.finite ? column.total(Float64Sums.VALUE) : Double.NaN;
    double value = alpha * sum + bias;
    outputs.values[index] = value;
    if (!Double.isFinite(value)) {
      return;
    }
    double termSizes = column.total(Float64Sums.SIZE);
    for (int i : x.subnormals) {
      termSizes += Math.max(floor - Math.abs(x.values[i]), 0) * column.size(x.from + i);
    }
    for (int i = 0; sums == Sums.F22 && i < x.values.length; i++) {
      if (x.values[i] != 0) {
        termSizes +=
            alignedSize(x, column, x.from + i)
                - Math.max(Math.abs(x.values[i]), floor) * column.terms().size(x.from + i);
      }
    }
    Coarsening.Loss coarse = coarsening.of(x, column);
    double lost =
        flushed(x, column, bias)
            + Math.abs(alpha) * (column.total(Float64Sums.SLACK) + coarse.worst());
    double size = Math.abs(alpha) * termSizes + Math.abs(bias) + lost;
    double error = 0;
    if (lost > 0 || !isExact(x, column, size, bias)) {
      error = lost + growth(x, column) * size + underflow(x, column);
    } else if ((coarsening.quantizes() || x.coded != null) && x.terms > 0) {
      error = underflow(x, column);
    }
    error += coarsening.scaleNoise() * Math.abs(alpha) * termSizes;
    // However wide the bound, rounding to nearest cannot carry a sum far past its terms' sizes.
    double drift = Math.min(error, size);
    outputs.drifts[index] = drift;
    outputs.bounds[index] = error + finalRounding(value, error);
    outputs.leastSpreads[index] = PlausibleError.leastSpread(this, x, Math.abs(alpha) * termSizes);
    outputs.mayOverflow[index] =
        column.mayOverflow
            || coarse.mayOverflow()
            || (x.coded != null && x.coded.mayOverflow(column, sums.container()))
            || Math.max(size + drift, termSizes) * subScales.headroom()
                > sums.container().maxFinite()
            || (quantized && factoredSum(x, column) > sums.container().maxFinite());
  }

  /** Whether activations, sums or outputs have this type. */
  boolean uses(FloatType other) {
    return types.working() == other
        || roundedType == other
        || sums.container() == other
        || outputType == other;
  }

  /** What subnormal activations and a subnormal bias lose: all of it, if they may be flushed. */
  double flushed(ActivationRow x, OracleColumn column, double bias) {
    double lost = x.coded == null ? 0 : Math.abs(alpha) * x.coded.loss(column, flushes);
    if (!flushes) {
      return lost;
    }
    lost += Math.abs(bias) < types.dtype().minNormal() ? Math.abs(bias) : 0;
    for (int i : x.subnormals) {
      lost += Math.abs(alpha * x.values[i]) * column.terms().size(x.from + i);
    }
    return lost;
  }

  /** The most operations that one term passes through. */
  double roundings(ActivationRow x, OracleColumn column) {
    long additions = x.terms + (column.shifted ? Math.min(x.terms, column.stored.groups) : 0L);
    return (double) (Math.min(additions, depth) + formingRoundings);
  }

  /** {@code (1 + step)^roundings − 1}, and the oracle's own error. */
  double growth(ActivationRow x, OracleColumn column) {
    double exponent = roundings(x, column) * logStep;
    // Below 1, e^t − 1 is at most t + t², which is far cheaper to compute.
    double growth =
        exponent < 0x1p-6
            ? exponent + exponent * exponent
            : StrictMath.expm1(Math.min(exponent, 400));
    return growth + (x.terms + 8) * F64_STEP;
  }

  /** A loss in a factored sum is multiplied by whatever has not been applied yet. */
  double underflow(ActivationRow x, OracleColumn column) {
    double operations = 2.0 * x.terms;
    if (quantized) {
      operations *= 1 + column.largestScale + column.largestElement;
      operations += x.absoluteSum * (3 + column.largestElement);
    }
    operations *=
        subScales.largest() * coarsening.largestCode() * (x.coded == null ? 1 : x.coded.gain);
    return tiny * (operations * Math.max(1, Math.abs(alpha)) + formingRoundings);
  }

  /** The most that a group's activations can add up to with only one of their two factors. */
  private double factoredSum(ActivationRow x, OracleColumn column) {
    double run =
        column.stored.run == 1 ? x.absoluteSum : Math.min(x.absoluteSum, group * x.largest);
    return Math.max(run * column.largestElement, x.largest * column.largestScale);
  }

  double finalRounding(double value, double error) {
    double magnitude = Math.abs(value);
    if (flushes && magnitude + error > 0 && magnitude - error < outputType.minNormal()) {
      return Math.max(outputType.minNormal(), outputType.ulp(magnitude + error) / 2);
    }
    return error == 0 && outputType.holds(value) ? 0 : outputType.ulp(magnitude + error) / 2;
  }

  /**
   * Whether no permitted operation can round: every part of every term is a multiple of one power
   * of two, and all of them together are few enough of those to fit in the sums' type. Every
   * partial sum, in any order and any factoring, is then a value of that type.
   */
  private boolean isExact(ActivationRow x, OracleColumn column, double size, double bias) {
    if (!sums.container().holds(size) || lowestBit(alpha) != Math.abs(alpha)) {
      return false;
    }
    double needed = Math.max(size * sums.unitRoundoff(), tiny);
    if (lowestBit(bias) < needed) {
      return false;
    }
    double neededOfTerms = Math.max(needed / Math.abs(alpha), tiny);
    Column stored = column.stored;
    int end = Math.min(x.from + x.values.length, stored.k);
    for (int k = x.from, g = k / stored.run; k < end; g++) {
      int groupEnd = Math.min((g + 1) * stored.run, end);
      double scale = lowestBit(stored.scales[g]);
      double offset = lowestBit(stored.offsets[g]);
      double step =
          stored.range instanceof Elements.Grid grid
              ? Math.min(grid.unit(), lowestBit(stored.zeros[g]))
              : 0;
      if (step > 0 && isCoarse(x.quantum, step, scale, offset, neededOfTerms)) {
        k = groupEnd;
      }
      for (; k < groupEnd; k++) {
        // Most sums that are not exact have shown it by now, and most others pass this at once.
        if (k == x.from + TERMS_BEFORE_SHORTCUT
            && !quantized
            && isCoarse(x.quantum, column.quantum(), scale, offset, neededOfTerms)) {
          return true;
        }
        double activation = lowestBit(x.values[k - x.from]);
        double element = step > 0 ? step : lowestBit(stored.elements[k]);
        if (x.values[k - x.from] != 0
            && !isCoarse(activation, element, scale, offset, neededOfTerms)) {
          return false;
        }
      }
    }
    return true;
  }

  /** Takes the lowest bits of a term's operands. No product of two of them may underflow. */
  private boolean isCoarse(
      double activation, double element, double scale, double offset, double needed) {
    double weight = element * scale;
    return activation * weight >= needed
        && activation * offset >= needed
        && (!quantized
            || (weight >= tiny
                && offset >= tiny
                && scale >= tiny
                && activation * element >= tiny
                && activation * scale >= tiny));
  }

  /** The largest power of two that divides a value; infinite for zero. */
  static double lowestBit(double value) {
    long bits = Double.doubleToRawLongBits(Math.abs(value));
    if ((bits & MANTISSA_BITS) == 0) {
      return bits == 0 ? Double.POSITIVE_INFINITY : Math.abs(value);
    }
    return Math.abs(value) - Double.longBitsToDouble(bits & (bits - 1));
  }
}
