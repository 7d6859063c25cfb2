package assay.cuda.internal.plan;

import assay.reference.Contract;
import assay.reference.format.Weights;
import assay.reference.format.part.Role;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The order in which repacked weights have K. The terms of each group lie together, padded to a
 * multiple of {@link #group} places. Unless that is K's own order, x must be copied into it.
 */
public final class TermOrder {
  /** Smaller groups would be mostly padding. */
  static final int MIN_SPAN = 8;

  private static final int MIN_GROUP = 16;

  /** A larger group has fewer factors to read, which is worth this much padding. */
  private static final double MOST_PADDING = 1.06;

  private final int k;
  private final int span;
  private final List<int[]> groupIndices;
  private final int group;
  private final int places;
  private final boolean movesX;

  /**
   * Without {@code weights}, a {@code g_idx} is taken to shuffle groups of equal size. A kernel can
   * read x where it is if K is a multiple of {@code kMultiple}.
   */
  TermOrder(Fields fields, int span, @Nullable Weights weights, int kMultiple) {
    k = fields.signature().k();
    this.span = span;
    boolean indexed = fields.has(Role.GROUP_INDEX);
    groupIndices = indexed && weights != null ? shuffles(fields, weights) : List.of();
    boolean shuffled = indexed && (weights == null || !groupIndices.isEmpty());
    boolean inOrder = !shuffled && (span >= k || span % MIN_GROUP == 0);
    if (inOrder) {
      int most = span >= k ? Integer.highestOneBit(2 * k - 1) : Integer.lowestOneBit(span);
      group = Math.clamp(most, MIN_GROUP, RecordFormat.STEP);
    } else {
      double most = MOST_PADDING * padded(MIN_GROUP);
      group =
          IntStream.iterate(RecordFormat.STEP, size -> size / 2)
              .filter(size -> padded(size) <= most)
              .findFirst()
              .orElseThrow();
    }
    movesX = !inOrder || k % kMultiple != 0;
    places = movesX ? Math.ceilDiv(padded(group), RecordFormat.STEP) * RecordFormat.STEP : k;
  }

  /** Each matrix's {@code g_idx}, or none if all leave the terms as they are. */
  private List<int[]> shuffles(Fields fields, Weights weights) {
    List<int[]> all =
        LongStream.range(0, weights.batch().count())
            .mapToObj(matrix -> fields.codes(weights, Role.GROUP_INDEX, matrix, 0))
            .toList();
    int[] unshuffled = IntStream.range(0, k).map(term -> term / span).toArray();
    return all.stream().allMatch(index -> Arrays.equals(index, unshuffled)) ? List.of() : all;
  }

  /** How many neighbouring places share their factors: a power of two, up to a step. */
  public int group() {
    return group;
  }

  /** The length of a row of x, as the kernels get it. */
  public int places() {
    return places;
  }

  public int steps() {
    return Math.ceilDiv(places, RecordFormat.STEP);
  }

  public boolean movesX() {
    return movesX;
  }

  /** Whether each matrix of a stack has its own order. */
  public boolean variesByMatrix() {
    return groupIndices.size() > 1;
  }

  /**
   * The contract of a kernel whose {@code teams} take the steps in turn.
   *
   * @param perStep how often a team's sum grows in a step
   * @param others the depth of what comes before that sum and after it
   */
  Contract contract(int perStep, int teams, int others) {
    int stride = teams * RecordFormat.STEP;
    String length = movesX ? Integer.toString(places) : "K";
    return Contract.strict(
        "%s * ((%s + %s) / %s) + %s".formatted(perStep, length, stride - 1, stride, others));
  }

  /** The same if nothing is cut. A depth counts whole ulps, so two roundings make one. */
  Contract roundedToNearest(int perStep, int teams, int others) {
    return contract(Math.ceilDiv(perStep, 2), teams, Math.ceilDiv(others, 2));
  }

  String note() {
    return movesX ? "; x is first copied into the weights' order" : "";
  }

  /** The k at each place of the steps, or -1 for padding. No group starts with padding. */
  public int[] sources(long matrix) {
    int own = variesByMatrix() ? (int) matrix : 0;
    int[] next = sizes(own);
    for (int i = 0, start = 0; i < next.length; i++) {
      int size = next[i];
      next[i] = start;
      start += Math.ceilDiv(size, group) * group;
    }
    int[] sources = new int[steps() * RecordFormat.STEP];
    Arrays.fill(sources, -1);
    for (int term = 0; term < k; term++) {
      sources[next[groupIndices.isEmpty() ? term / span : groupIndices.get(own)[term]]++] = term;
    }
    return sources;
  }

  /** The most places that a matrix needs, if each group is padded to a multiple of this. */
  private int padded(int multiple) {
    return IntStream.range(0, Math.max(1, groupIndices.size()))
        .map(m -> IntStream.of(sizes(m)).map(size -> Math.ceilDiv(size, multiple) * multiple).sum())
        .max()
        .orElseThrow();
  }

  private int[] sizes(int matrix) {
    int[] sizes = new int[Math.ceilDiv(k, span)];
    if (groupIndices.isEmpty()) {
      Arrays.setAll(sizes, i -> Math.min(span, k - i * span));
    } else {
      IntStream.of(groupIndices.get(matrix)).forEach(i -> sizes[i]++);
    }
    return sizes;
  }
}
