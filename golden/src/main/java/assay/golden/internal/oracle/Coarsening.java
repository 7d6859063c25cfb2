package assay.golden.internal.oracle;

import assay.golden.internal.simd.LinearTerms;
import assay.reference.ActivationPrecision;
import assay.reference.ActivationPrecision.Kind;
import assay.reference.ActivationPrecision.Scales;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.format.Column;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What an output loses through a contract's {@code activations} and {@code products}. */
final class Coarsening {
  /** Each of the ways for x, with a group's sum taken after quantizing and before. */
  static final int WAYS = 2 * CoarseRow.WAYS;

  /**
   * Before α.
   *
   * @param changes what each of the {@link #WAYS} adds to the output
   */
  record Loss(
      double worst, double systematic, double spread, List<Double> changes, boolean mayOverflow) {
    static final Loss NONE = new Loss(0, 0, 0, Collections.nCopies(WAYS, 0.0), false);
  }

  private final ActivationPrecision precision;
  private final boolean applies;
  private final boolean quantizedWeights;
  private final boolean flushes;
  private final boolean cuts;
  private final @Nullable NarrowType weights;
  private final @Nullable NarrowType products;
  private final NarrowType groupSums;

  Coarsening(Product product, Contract contract) {
    precision = contract.activations();
    applies = applies(contract);
    quantizedWeights = product.weights().format().isQuantized();
    flushes = contract.subnormals() == Contract.Subnormals.FLUSHED;
    cuts = precision.kind() == Kind.TF32;
    FloatType working = precision.roundedType().orElse(product.types().working());
    boolean follows =
        working != product.types().working()
            && contract.weights() == Contract.WeightPrecision.ROUNDED;
    weights = cuts || follows ? NarrowType.of(precision.kind()) : null;
    boolean rounds = contract.products() == Contract.Products.ROUNDED && working != FloatType.F32;
    products = rounds ? NarrowType.of(working) : null;
    groupSums = NarrowType.of(precision.scales() == Scales.F16 ? FloatType.F16 : FloatType.F32);
  }

  static boolean applies(Contract contract) {
    return contract.activations().kind() != Kind.EXACT
        || contract.products() == Contract.Products.ROUNDED;
  }

  boolean changesX() {
    return precision.kind() != Kind.EXACT;
  }

  boolean quantizes() {
    return precision.kind().quantizes();
  }

  /** What a quantizer's code can multiply an underflow by. */
  double largestCode() {
    return quantizes() ? NarrowType.of(precision.kind()).largest() : 1;
  }

  /** An approximate division may miss a scale that is a power of two, unless it is then rounded. */
  double scaleNoise() {
    return quantizes() && precision.scales() == Scales.F32 ? 2 * CoarseRow.SCALE_NOISE : 0;
  }

  /** The largest share of its size that a term loses, if x itself is kept. */
  double termRoundoff() {
    return (weights == null ? 0 : Math.scalb(cuts ? 2.0 : 1.0, -weights.precision()))
        + (products == null ? 0 : Math.scalb(1.0, -products.precision()));
  }

  Loss of(ActivationRow x, OracleColumn column) {
    if (!applies) {
      return Loss.NONE;
    }
    CoarseRow row = Objects.requireNonNull(x.coarse);
    LinearTerms terms = column.terms();
    Column stored = column.stored;
    double[] changes = new double[WAYS];
    double ofX = 0;
    double ofTies = 0;
    double ofOthers = 0;
    double squares = 0;
    double unscaled = 0;
    boolean overflows = row.mayOverflow;
    int end = Math.min(x.from + x.values.length, stored.k);
    for (int k = x.from; k < end; k++) {
      int i = k - x.from;
      if (x.values[i] == 0) {
        continue;
      }
      double weight = terms.weight(k);
      double size = terms.size(k) + terms.slack(k);
      double reach = Math.abs(x.values[i]) + row.losses[i];
      ofX += row.losses[i] * size;
      ofTies += row.ties.get(i) ? 2 * row.losses[i] * size : 0;
      squares += row.losses[i] * weight * row.losses[i] * weight;
      unscaled += size;
      for (int way = 0; way < CoarseRow.WAYS; way++) {
        changes[2 * way] += row.changes[way][i] * weight;
        changes[2 * way + 1] +=
            row.changes[way][i] * (weight - terms.weightsAtZero[k >>> terms.shift]);
      }
      if (weights != null) {
        double lost = weightLoss(weights, terms, stored, k);
        ofOthers += reach * lost;
        size += lost;
        overflows |= Math.max(size, scaleOf(terms, k)) > weights.largest();
      }
      if (products != null) {
        boolean kept = row.losses[i] == 0 && size == terms.size(k);
        if (!kept || !holdsParts(products, x.values[i], terms, stored, k)) {
          ofOthers +=
              Math.scalb(reach * size, -products.precision())
                  + underflow(products) * (quantizedWeights ? 2 + 2 * scaleOf(terms, k) : 1);
        }
        overflows |= reach * Math.max(size, column.largestElement) > products.largest();
      }
    }
    if (quantizes()) {
      // An infinite sum spoils the output even where the offset that it meets is zero.
      double ofSums = quantizedWeights ? groupSumLoss(x, row, terms, stored, end) : 0;
      overflows |= Double.isInfinite(ofSums) || unscaled * largestCode() > Float.MAX_VALUE;
      ofOthers += Math.min(ofSums, Float.MAX_VALUE);
    }
    double usual = 0;
    for (double change : changes) {
      usual = Math.max(usual, Math.abs(change));
    }
    return new Loss(
        ofX + ofOthers,
        Math.min(ofX, usual + ofTies) + ofOthers,
        Math.sqrt(squares / 3),
        Arrays.stream(changes).boxed().toList(),
        overflows);
  }

  private double weightLoss(NarrowType type, LinearTerms terms, Column stored, int k) {
    double weight = terms.weight(k);
    // A tensor core aligns a subnormal as if it were the least normal value.
    double aligned =
        weight != 0 && Math.abs(weight) < type.minNormal() ? 0x1p-20 * type.minNormal() : 0;
    if (!quantizedWeights) {
      return type.loss(weight, cuts, flushes) + aligned;
    }
    int g = k / stored.run;
    if (keeps(type, stored.scales[g])
        && keeps(type, stored.zeros[g])
        && holdsParts(type, 1, terms, stored, k)) {
      return aligned;
    }
    // A factor's own rounding, and two on the way to the weight. Only the weight is cut to tf32.
    double codes = Math.abs(stored.elements[k]) + Math.abs(stored.zeros[g]);
    return Math.scalb(3.1 * terms.size(k), -type.precision()) + underflow(type) * (4 + codes);
  }

  /** Whether a factor times a weight, and times anything on the way to it, loses nothing. */
  private boolean holdsParts(
      NarrowType type, double factor, LinearTerms terms, Column stored, int k) {
    if (!quantizedWeights) {
      return keeps(type, factor * terms.weight(k));
    }
    int g = k / stored.run;
    double element = factor * stored.elements[k];
    double zero = factor * stored.zeros[g];
    return keeps(type, factor * terms.weight(k))
        && keeps(type, element)
        && keeps(type, element - zero)
        && keeps(type, element * stored.scales[g])
        && keeps(type, (element - zero) * stored.scales[g])
        && keeps(type, zero * stored.scales[g])
        && keeps(type, factor * stored.offsets[g]);
  }

  private boolean keeps(NarrowType type, double value) {
    return type.loss(value, false, flushes) == 0;
  }

  private double underflow(NarrowType type) {
    return flushes ? type.minNormal() : type.leastStep() / (cuts ? 1 : 2);
  }

  private static double scaleOf(LinearTerms terms, int k) {
    return Math.abs(terms.scales[k >>> terms.shift]);
  }

  /**
   * A sum of x is stored for each run that lies in one group of x and one of the weights, and
   * multiplies the zero point and the offset. Infinite if such a sum can overflow.
   */
  private double groupSumLoss(
      ActivationRow x, CoarseRow row, LinearTerms terms, Column stored, int end) {
    double loss = 0;
    double sum = 0;
    double doubt = 0;
    for (int k = x.from; k < end; k++) {
      sum += x.values[k - x.from];
      doubt += row.losses[k - x.from];
      if (k + 1 == end || (k + 1) % precision.group() == 0 || (k + 1) % stored.run == 0) {
        double reach = Math.abs(sum) + doubt;
        if (reach > groupSums.largest()) {
          return Double.POSITIVE_INFINITY;
        }
        double rounding =
            doubt == 0
                ? groupSums.loss(sum, false, flushes)
                : Math.max(groupSums.step(reach) / 2, underflow(groupSums));
        loss += rounding * terms.sizesAtZero[k >>> terms.shift];
        sum = 0;
        doubt = 0;
      }
    }
    return loss;
  }
}
