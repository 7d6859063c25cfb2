package assay.golden.fuzz;

import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.plan.Shortfall;
import assay.golden.internal.trial.Attempt;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Sizes;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * How much of a claim the cases that passed have covered, so that a pass says no more than that.
 */
final class Reach {
  private final Domain domain;
  private final Map<Axis, Integer> longest = new EnumMap<>(Axis.class);

  private long mostWeights;

  Reach(Domain domain) {
    this.domain = domain;
  }

  void note(Attempt attempt) {
    Sizes sizes = attempt.recipe().sizes();
    if (attempt.provedRight()) {
      for (Axis axis : Axis.values()) {
        longest.merge(axis, sizes.get(axis), Math::max);
      }
      mostWeights = Math.max(mostWeights, weights(sizes));
    }
  }

  /** A line for each large part of the claim in which no output was checked. */
  List<String> gaps(List<Shortfall> shortfalls) {
    if (longest.isEmpty()) {
      return List.of();
    }
    var gaps = new ArrayList<String>();
    if (!shortfalls.isEmpty()) {
      gaps.add("of the floor, " + Shortfall.name(shortfalls));
    }
    List<ShapeSpace> spaces = domain.computes().stream().map(domain::space).distinct().toList();
    for (Axis axis : Axis.values()) {
      long claimed =
          spaces.stream().mapToLong(space -> stretched(space, axis).get(axis)).max().orElseThrow();
      addIfShort(gaps, axis.name(), longest.getOrDefault(axis, 0), claimed);
    }
    long claimed =
        spaces.stream()
            .mapToLong(space -> weights(stretched(space, Axis.K, Axis.N)))
            .max()
            .orElseThrow();
    addIfShort(gaps, "K * N", mostWeights, claimed);
    return gaps;
  }

  private static void addIfShort(List<String> gaps, String size, long reached, long claimed) {
    if (reached < claimed - claimed / 8) {
      gaps.add("%s above %s, though up to %s is claimed".formatted(size, reached, claimed));
    }
  }

  private static Sizes stretched(ShapeSpace space, Axis... axes) {
    Sizes sizes = space.smallest();
    for (Axis axis : axes) {
      sizes = sizes.with(axis, space.largest(axis));
    }
    return space.construct(sizes, new Dice(0));
  }

  private static long weights(Sizes sizes) {
    return (long) sizes.k() * sizes.n();
  }
}
