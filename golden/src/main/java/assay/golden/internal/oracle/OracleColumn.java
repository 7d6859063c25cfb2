package assay.golden.internal.oracle;

import assay.golden.internal.simd.Extent;
import assay.golden.internal.simd.Float64Sums;
import assay.golden.internal.simd.LinearTerms;
import assay.golden.internal.simd.Nibbles;
import assay.reference.Contract;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.Types;
import assay.reference.format.Column;
import assay.reference.format.Elements;
import assay.reference.format.SmallFloats;
import assay.reference.format.SpecialCodes;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One output's weights, with what its bound needs to know of them. Scratch for one thread. */
final class OracleColumn {

  final Column stored;

  boolean finite;
  double largestScale;

  /** The most that {@code |element| + |zero|} can be; 0 for dense weights. */
  double largestElement;

  /** Whether a zero point or an offset can be summed apart from the elements. */
  boolean shifted;

  /** Whether a weight, or a part of one, can overflow a type that it may be computed in. */
  boolean mayOverflow;

  /** Whether factors can be taken out of the sums, which a size raised to the floor prevents. */
  private boolean factorable;

  /** Whether the sums, with their slack, can be taken from the packed codes. */
  private boolean packed;

  private boolean factorsKept;
  private boolean hasTerms;

  /** 0 until it is asked for. */
  private double quantum;

  private final LinearTerms terms;
  private final @Nullable Nibbles nibbles;
  private final Float64Sums sums = Float64Sums.best();
  private final double[] partials = new double[3 * Float64Sums.PARTIALS];
  private final boolean quantized;
  private final double limit;
  private final WeightSlack slack;
  private final Contract contract;
  private final Types types;

  OracleColumn(Product product, Contract contract) {
    this.contract = contract;
    types = product.types();
    stored = Column.of(product.weights());
    terms = new LinearTerms(stored, ErrorModel.tensorCoreFloor(product.type()));
    slack = new WeightSlack(product, contract);
    nibbles = Nibbles.suit(stored) && !slack.flushes() ? new Nibbles(stored) : null;
    quantized = product.weights().format().isQuantized();
    double rounded =
        slack.rounds() ? product.types().working().maxFinite() : Double.POSITIVE_INFINITY;
    limit =
        Math.min(
            quantized ? contract.sums().container().maxFinite() : Double.POSITIVE_INFINITY,
            rounded);
  }

  /** A row of x in the form that {@link #sum} takes. */
  ActivationRow activations(Tensor x, int row) {
    return new ActivationRow(x, row, terms.shift, nibbles != null, contract, types);
  }

  void read(long matrix, int n) {
    hasTerms = false;
    quantum = 0;
    if (nibbles == null) {
      stored.read(matrix, n);
    } else {
      nibbles.read(sums, matrix, n);
    }
    Extent scales = sums.extent(stored.scales);
    Extent zeros = sums.extent(stored.zeros);
    Extent offsets = stored.hasOffsets ? sums.extent(stored.offsets) : Extent.ZEROS;
    factorable = terms.shift > 0 && leastSize(scales, zeros, offsets) >= terms.floor;
    largestScale = scales.largest();
    double zero = zeros.largest();
    double offset = offsets.largest();
    finite =
        Double.isFinite(largestScale + zero + offset)
            && (stored.range instanceof Elements.Grid || sums.allFinite(stored.elements));
    largestElement = quantized ? stored.range.largest() + zero : 0;
    shifted = zero != 0 || offset != 0;
    factorsKept = slack.keeps(scales) && slack.keeps(zeros) && slack.keeps(offsets);
    packed = nibbles != null && factorable && !slack.applies();
    if (nibbles != null
        && factorable
        && slack.applies()
        && Nibbles.areInRange(scales, types.working())) {
      nibbles.findRounded(sums, types.working());
      packed = true;
    }
    // The first test pairs the largest element with the largest scale; the second looks closer.
    mayOverflow =
        (stored.range.largest() + zero) * largestScale + offset > limit
            && (largestScale > limit
                || IntStream.range(0, stored.k).anyMatch(k -> size(k) > limit));
  }

  /** As {@link LinearTerms#size}, but one term does not make the others be decoded. */
  double size(int k) {
    if (nibbles == null || !packed) {
      return terms().size(k);
    }
    int g = k / stored.run;
    return (nibbles.code(k) + (double) stored.zeros[g]) * Math.abs(stored.scales[g]);
  }

  /** A power of two that divides every element of dense weights. */
  double quantum() {
    if (quantum == 0) {
      quantum = FloatRuns.quantum(stored.elements, 0, stored.k);
    }
    return quantum;
  }

  /** The column term by term. Sums straight from packed codes seldom need it. */
  LinearTerms terms() {
    if (hasTerms) {
      return terms;
    }
    if (nibbles != null) {
      nibbles.decode();
    }
    for (int entry = 0; entry < terms.groups.length; entry++) {
      int g = terms.groups[entry];
      double scale = stored.scales[g];
      double shift = stored.zeros[g] * scale;
      terms.scales[entry] = scale;
      terms.weightsAtZero[entry] = stored.offsets[g] - shift;
      terms.sizesAtZero[entry] = Math.abs(stored.offsets[g]) + Math.abs(shift);
    }
    if (finite && slack.applies()) {
      slack.compute(stored, terms, factorsKept);
    }
    hasTerms = true;
    return terms;
  }

  /** A bound from below on every size that is not zero. */
  private double leastSize(Extent scales, Extent zeros, Extent offsets) {
    double element =
        switch (stored.range) {
          case Elements.Grid grid -> grid.unit();
          case Elements.Table table -> table.least();
          case Elements.E4m3 _ -> SmallFloats.e4m3(1, SpecialCodes.MLX);
          case Elements.Floats floats -> floats.type().minSubnormal();
        };
    return Math.min(Math.min(element, zeros.least()) * scales.least(), offsets.least());
  }

  /** Sums a row's terms, for {@link #total}. */
  void sum(ActivationRow x) {
    if (!factorable) {
      sums.sum(x.values, x.from, terms(), partials);
    } else if (packed && nibbles != null && x.forNibbles != null) {
      nibbles.sum(sums, x.forNibbles, slack.relative(), slack.underflow(0), partials);
    } else {
      sumFactored(x);
    }
  }

  private void sumFactored(ActivationRow x) {
    sums.sumFactored(x.values, x.from, terms(), partials);
    double size = 0;
    double lost = 0;
    for (int i = 0, first = x.from >>> terms.shift; i < x.entrySizes.length; i++) {
      size += x.entrySizes[i] * terms.sizesAtZero[first + i];
      lost += x.entrySizes[i] * terms.slacksAtZero[first + i];
    }
    partials[Float64Sums.SIZE] += size;
    partials[Float64Sums.SLACK] += lost;
  }

  /** One of the three sums of {@link Float64Sums}. */
  double total(int which) {
    return Float64Sums.total(partials, which);
  }
}
