package assay.golden.internal.plan;

import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.trial.Recipe;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Sizes;
import assay.harness.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds shapes that put several of a kernel's own comparisons on their rarest sides at once, and at
 * the very edge. Coverage cannot lead there where the compiler has merged them into one branch.
 */
final class EdgeSolver {
  private static final int NEAR_STEPS = 130;
  private static final int LARGEST_TILE = 1 << 13;

  /** That comparison {@code index} has this sign. */
  private record Goal(int index, int sign) {}

  private final Target target;

  /** How often each goal was met by a case, or was tried in vain. */
  private final Map<Goal, Long> counts = new HashMap<>();

  EdgeSolver(Target target) {
    this.target = target;
  }

  void learn(Recipe recipe) {
    List<ToIntFunction<Sizes>> signs =
        target.hints().comparisons(recipe.computes(), recipe.sizes());
    for (int i = 0; i < signs.size(); i++) {
      counts.merge(new Goal(i, signs.get(i).applyAsInt(recipe.sizes())), 1L, Long::sum);
    }
  }

  /** Moves a recipe's shape to meet up to three goals. Returns nothing if it could meet none. */
  Optional<Sizes> solve(Recipe recipe, ShapeSpace space, Dice dice) {
    List<ToIntFunction<Sizes>> signs =
        target.hints().comparisons(recipe.computes(), recipe.sizes());
    Sizes sizes = recipe.sizes();
    var met = new ArrayList<Goal>();
    int wanted = dice.oneOf(1, 2, 2, 2, 3, 3);
    for (int tries = 0; tries < 2 * wanted && met.size() < wanted && !signs.isEmpty(); tries++) {
      Goal goal = pick(signs.size(), dice);
      met.add(goal);
      Sizes from = sizes;
      Optional<Sizes> found =
          dice.shuffled(List.of(Axis.values())).stream()
              .flatMap(axis -> candidates(space, axis, from, signs.get(goal.index), goal.sign))
              .filter(
                  shape ->
                      met.stream()
                          .allMatch(each -> signs.get(each.index).applyAsInt(shape) == each.sign))
              .filter(space::accepts)
              .findFirst();
      if (found.isEmpty()) {
        met.removeLast();
        // A goal that fails alone may be impossible, like K < 0, and must soon give way.
        counts.merge(
            goal,
            met.isEmpty() ? 4 + 2 * counts.getOrDefault(goal, 0L) : 1,
            (a, b) -> Math.min(a + b, 1L << 40));
      }
      sizes = found.orElse(sizes);
    }
    return met.isEmpty() ? Optional.empty() : Optional.of(sizes);
  }

  private Goal pick(int comparisons, Dice dice) {
    Goal chosen = new Goal(0, 0);
    double total = 0;
    for (int index = 0; index < comparisons; index++) {
      for (int sign = -1; sign <= 1; sign++) {
        var goal = new Goal(index, sign);
        double weight = 1.0 / (double) (counts.getOrDefault(goal, 0L) + 8);
        total += weight;
        chosen = dice.fraction() * total < weight ? goal : chosen;
      }
    }
    return chosen;
  }

  /** The edge, in case the comparison is a threshold, and nearby sizes, in case it is periodic. */
  private static Stream<Sizes> candidates(
      ShapeSpace space, Axis axis, Sizes from, ToIntFunction<Sizes> sign, int wanted) {
    IntFunction<Sizes> at = index -> from.with(axis, space.size(axis, index));
    int first = sign.applyAsInt(at.apply(0));
    int low = 0;
    int high = space.count(axis) - 1;
    boolean crosses = sign.applyAsInt(at.apply(high)) != first;
    IntPredicate before =
        index ->
            (wanted == first || wanted == 0)
                ? sign.applyAsInt(at.apply(index)) == first
                : sign.applyAsInt(at.apply(index)) != wanted;
    while (crosses && low + 1 < high) {
      int middle = (low + high) >>> 1;
      if (before.test(middle)) {
        low = middle;
      } else {
        high = middle;
      }
    }
    int size = from.get(axis);
    int start = space.index(axis, size);
    IntStream near =
        IntStream.range(0, 2 * NEAR_STEPS)
            .map(i -> start + (i % 2 == 0 ? i / 2 : -i / 2 - 1))
            .filter(i -> i >= 0);
    IntStream round =
        IntStream.iterate(64, tile -> tile <= LARGEST_TILE, tile -> 2 * tile)
            .flatMap(tile -> IntStream.of((size / tile + 1) * tile, (size / tile + 2) * tile))
            .map(multiple -> space.index(axis, multiple));
    IntStream edge = crosses ? IntStream.of(low, high) : IntStream.empty();
    // Every equality is an edge, and bisecting a periodic one would always end at one far size.
    IntStream likely = wanted == 0 ? IntStream.concat(near, edge) : IntStream.concat(edge, near);
    return IntStream.concat(likely, round).mapToObj(at);
  }
}
