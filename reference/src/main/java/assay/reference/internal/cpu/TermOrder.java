package assay.reference.internal.cpu;

import assay.reference.Tensor;
import assay.reference.format.Column;
import assay.reference.format.Weights;
import assay.reference.internal.cpu.simd.Strip;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The terms of a sum, dealt into runs of equal length. Groups that are scattered or of an odd size
 * are brought together and padded with zeros, so that each run still has one scale.
 */
final class TermOrder {
  /** The shortest run fills a word of 4-bit codes. */
  private static final int SHORTEST = 8;

  /** Applying a run's factors takes about as long as this many terms. */
  private static final int RUN_COST = 4;

  /** Padding may multiply the work by this much before plain fp32 weights are faster. */
  private static final int MOST_GROWTH = 3;

  private static final int PADDING = -1;

  final int length;
  final int count;

  /** False if groups are too ragged for runs, so that each weight is formed in fp32 instead. */
  final boolean factored;

  /** The k in each place; null if that is the place itself. */
  private final int @Nullable [] terms;

  private TermOrder(int length, int places, boolean factored, int @Nullable [] terms) {
    this.length = length;
    this.count = Math.ceilDiv(places, length);
    this.factored = factored;
    this.terms = terms;
  }

  static TermOrder of(Weights weights, Column column) {
    int divisor = column.groups == 1 ? Strip.LONGEST_RUN : Integer.lowestOneBit(column.run);
    if (divisor >= SHORTEST) {
      return new TermOrder(Math.min(divisor, Strip.LONGEST_RUN), column.k, true, null);
    }
    // One x serves a whole stack, so matrices with orders of their own are not regrouped.
    Tensor index = weights.parts().find("g_idx");
    IntUnaryOperator groupOf =
        index != null && index.count() == column.k
            ? k -> (int) index.getLong(k)
            : k -> k / column.run;
    Collection<List<Integer>> groups =
        IntStream.range(0, column.k)
            .boxed()
            .collect(Collectors.groupingBy(groupOf::applyAsInt, TreeMap::new, Collectors.toList()))
            .values();
    int length =
        Stream.iterate(Strip.LONGEST_RUN, run -> run >= SHORTEST, run -> run / 2)
            .min(Comparator.comparingLong(run -> cost(groups, run)))
            .orElseThrow();
    return cost(groups, length) > (long) MOST_GROWTH * column.k
        ? new TermOrder(Strip.LONGEST_RUN, column.k, false, null)
        : regrouped(groups, length);
  }

  private static long cost(Collection<List<Integer>> groups, int length) {
    return groups.stream().mapToLong(group -> Math.ceilDiv(group.size(), length)).sum()
        * (length + RUN_COST);
  }

  private static TermOrder regrouped(Collection<List<Integer>> groups, int length) {
    int[] terms =
        groups.stream()
            .flatMapToInt(
                group ->
                    IntStream.range(0, Math.ceilDiv(group.size(), length) * length)
                        .map(i -> i < group.size() ? group.get(i) : PADDING))
            .toArray();
    return new TermOrder(length, terms.length, true, terms);
  }

  /** The same terms in runs of at most {@code longest}. They must not be regrouped. */
  TermOrder cutTo(int longest, int k) {
    return new TermOrder(Math.min(length, longest), k, factored, null);
  }

  boolean isRegrouped() {
    return terms != null;
  }

  /** The terms and the padding. */
  int places() {
    return length * count;
  }

  int firstTerm(int run) {
    return terms == null ? run * length : terms[run * length];
  }

  /** Fills {@link #places} floats of {@code target} from {@code k} floats of another stretch. */
  void arrange(float[] source, int from, int k, float[] target, int to) {
    if (terms == null) {
      System.arraycopy(source, from, target, to, k);
      Arrays.fill(target, to + k, to + places(), 0);
      return;
    }
    for (int place = 0; place < terms.length; place++) {
      target[to + place] = terms[place] == PADDING ? 0 : source[from + terms[place]];
    }
  }
}
