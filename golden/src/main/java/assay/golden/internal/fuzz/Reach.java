package assay.golden.internal.fuzz;

import assay.files.Computes;
import assay.golden.internal.generate.Axis;
import assay.golden.internal.generate.Dice;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.generate.Sizes;
import assay.golden.internal.harness.Attempt;
import assay.golden.internal.harness.Outcome;
import assay.golden.internal.harness.Recipe;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How much of a claim the cases that passed have covered, so that a pass says no more than that.
 */
final class Reach {
  private final Domain domain;
  private final Map<Axis, Integer> longest = new EnumMap<>(Axis.class);
  private final Set<Computes> checked = new HashSet<>();
  private long mostWeights;
  private long cases;
  private long unfinished;
  private boolean anyWhole;

  Reach(Domain domain) {
    this.domain = domain;
  }

  void note(Attempt attempt) {
    Recipe recipe = attempt.recipe();
    Sizes sizes = recipe.sizes();
    cases++;
    switch (attempt.outcome().result()) {
      case Outcome.Passed passed when passed.judged() -> {
        checked.add(recipe.computes());
        for (Axis axis : Axis.values()) {
          longest.merge(axis, sizes.get(axis), Math::max);
        }
        mostWeights = Math.max(mostWeights, weights(sizes));
        anyWhole |= !recipe.setup().isSampled();
      }
      case Outcome.Passed _, Outcome.Skipped _ -> unfinished++;
      default -> {}
    }
  }

  boolean isEmpty() {
    return checked.isEmpty();
  }

  /** A line for each large part of the claim in which no output was checked. */
  List<String> gaps() {
    if (isEmpty()) {
      return List.of();
    }
    var gaps = new ArrayList<String>();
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
    int products = domain.computes().size();
    if (checked.size() < products) {
      gaps.add(
          "%s of the %s claimed combinations of format and options"
              .formatted(products - checked.size(), products));
    }
    if (!anyWhole) {
      gaps.add("that every output is written, since only sampled blocks ran");
    }
    if (unfinished > cases / 4) {
      gaps.add(
          "the outputs of %s of the %s cases, which were too large to finish"
              .formatted(unfinished, cases));
    }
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
