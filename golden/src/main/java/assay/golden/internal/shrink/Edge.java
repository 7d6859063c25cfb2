package assay.golden.internal.shrink;

import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Recipe;
import assay.harness.Axis;
import assay.harness.Sizes;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/** Moves a case to the least shape at which it still has some trait, one axis after another. */
final class Edge {
  private final ShapeSpace space;
  private final Function<Recipe, Optional<Attempt>> runner;
  private final Predicate<Attempt> trait;
  private final Map<Axis, Integer> neighbours = new EnumMap<>(Axis.class);
  private Attempt edge;

  /** {@code runner} gives nothing for a case that it will not run. */
  Edge(
      Domain domain,
      Attempt start,
      Function<Recipe, Optional<Attempt>> runner,
      Predicate<Attempt> trait) {
    space = domain.space(start.recipe().computes());
    edge = start;
    this.runner = runner;
    this.trait = trait;
  }

  /** The case at the edge, or the first on the way that surely failed. */
  Attempt approach(List<Axis> axes) {
    axes.forEach(this::bisect);
    return edge;
  }

  /** For each axis that has one, the claimed shape just below the edge. */
  Map<Axis, Sizes> neighbours() {
    var shapes = new EnumMap<Axis, Sizes>(Axis.class);
    neighbours.forEach((axis, size) -> shapes.put(axis, edge.recipe().sizes().with(axis, size)));
    shapes.values().removeIf(sizes -> !space.accepts(sizes));
    return shapes;
  }

  /** Halves the size's logarithm, since large shapes are dear. */
  private void bisect(Axis axis) {
    int without = -1;
    int with = space.index(axis, edge.recipe().sizes().get(axis));
    while (with - without > 1 && !edge.failed()) {
      int middle =
          without < 0
              ? 0
              : Math.clamp((long) Math.sqrt((without + 1.0) * with), without + 1, with - 1);
      Sizes sizes = edge.recipe().sizes().with(axis, space.size(axis, middle));
      Optional<Attempt> attempt =
          space.accepts(sizes) ? runner.apply(edge.recipe().with(sizes)) : Optional.empty();
      if (attempt
          .filter(each -> trait.test(each) || (each.failed() && !each.isImplausible()))
          .isPresent()) {
        edge = attempt.get();
        with = middle;
      } else {
        attempt.ifPresent(_ -> neighbours.put(axis, sizes.get(axis)));
        without = middle;
      }
    }
  }
}
