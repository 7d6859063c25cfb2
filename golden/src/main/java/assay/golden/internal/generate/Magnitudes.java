package assay.golden.internal.generate;

import assay.files.Computes;
import assay.golden.internal.generate.Values.Level;
import assay.golden.internal.oracle.KeptActivations;
import assay.harness.Dice;
import assay.reference.ActivationPrecision;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Types;

/**
 * The powers of two by which a case's weights and activations are scaled, and its outputs' size.
 */
record Magnitudes(int weights, int activations, int outputs) {

  /** Aims at the level's end of the range, while outputs stay visible and no sum can overflow. */
  static Magnitudes choose(
      Computes computes, Level level, WeightMaker maker, Activations x, Dice dice) {
    Types types = computes.types();
    FloatType type = types.y();
    Contract contract = computes.contract();
    boolean quantized = computes.format().isQuantized();
    int element = Math.getExponent(maker.largestElement());
    int sumsTop = Numbers.topExponent(contract.sums().container());
    int top = Numbers.topExponent(type);
    int least = Numbers.leastExponent(type);
    boolean rounded = contract.weights() == Contract.WeightPrecision.ROUNDED;
    int weightTop =
        Math.min(
            maker.topExponent(),
            Math.min(sumsTop, rounded ? Numbers.topExponent(types.working()) : sumsTop) - element);
    double groupSum = Math.min(x.absoluteSum(), 2.0 * computes.format().group());
    boolean coded = types.quantized() != null;
    int xLeast = coded ? -Snapping.OCTAVES : Numbers.leastExponent(types.x());
    int xTop = coded ? Snapping.OCTAVES - 1 : Numbers.topExponent(types.x());
    xTop = quantized ? Math.min(xTop, sumsTop - element - Math.getExponent(groupSum)) : xTop;
    ActivationPrecision coarse = contract.activations();
    if (new KeptActivations(coarse).hasF16Range()) {
      int f16Top = Numbers.topExponent(FloatType.F16);
      double summed =
          coarse.kind().quantizes() ? Math.min(x.absoluteSum(), 2.0 * coarse.group()) : 1;
      xTop = Math.min(xTop, f16Top - Math.getExponent(summed));
      weightTop =
          rounded && !coarse.kind().quantizes() ? Math.min(weightTop, f16Top - element) : weightTop;
    }
    int gain = x.gainExponent() + Math.max(0, element - 2);
    int subnormals = type.precision() + 2;

    int output =
        switch (level) {
          case ORDINARY -> dice.between(-2, 10);
          case SMALL_OUTPUTS -> least + dice.between(0, subnormals);
          case LARGE_OUTPUTS -> top - dice.between(-1, 2);
          default ->
              dice.percent(50) ? dice.between(-4, 12) : dice.between(least + subnormals, top - 2);
        };
    int product = output - gain;
    int weights =
        switch (level) {
          case ORDINARY -> dice.between(-5, 3) - element;
          case SMALL_WEIGHTS -> maker.leastExponent() + dice.between(0, subnormals);
          case LARGE_WEIGHTS -> weightTop - dice.oneOf(0, 0, 1, 2);
          case SMALL_ACTIVATIONS -> product - xLeast - dice.between(0, subnormals);
          case LARGE_ACTIVATIONS -> product - xTop + dice.oneOf(0, 0, 1, 2);
          case SMALL_OUTPUTS, LARGE_OUTPUTS -> (product - element) / 2 + dice.between(-4, 4);
          case ANYWHERE -> dice.between(maker.leastExponent(), weightTop);
        };
    weights =
        Math.clamp(weights, maker.leastExponent(), Math.max(weightTop, maker.leastExponent()));
    int activations =
        switch (level) {
          case SMALL_ACTIVATIONS -> xLeast + dice.between(0, subnormals);
          case LARGE_ACTIVATIONS -> xTop - dice.oneOf(0, 0, 1, 2);
          default -> Math.clamp(product - weights, xLeast + 2, Math.max(xTop, xLeast + 2));
        };
    int excess =
        Math.max(0, weights + activations + element + Math.getExponent(x.absoluteSum()) - sumsTop);
    return level == Level.LARGE_ACTIVATIONS
        ? new Magnitudes(weights - excess, activations, weights + activations + gain - excess)
        : new Magnitudes(weights, activations - excess, weights + activations + gain - excess);
  }

  Magnitudes withActivations(int exponent) {
    return new Magnitudes(weights, exponent, outputs + exponent - activations);
  }

  /** The next try after one that left the range: weights and activations give way in turn. */
  Magnitudes lowered(int attempt) {
    int octaves = 1 << (attempt / 2);
    return attempt % 2 == 0
        ? new Magnitudes(weights - octaves, activations, outputs - octaves)
        : new Magnitudes(weights, activations - octaves, outputs - octaves);
  }
}
