package assay.golden.internal.plan;

import assay.files.Computes;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.trial.Costs;
import assay.golden.internal.trial.Recipe;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Hints;
import assay.harness.Setup;
import assay.harness.Sizes;
import java.util.List;
import java.util.stream.Stream;

/** Puts other calls before a case's own, or beside it, for a target whose calls can meet. */
record OtherCalls(Hints hints, Domain domain, Costs costs) {
  /** An earlier call may cost this much, however small the case is. */
  private static final double CHEAP = 100e3;

  private static final int MOST_EARLIER = 3;

  Recipe addTo(Recipe recipe, Dice dice) {
    Setup setup = recipe.setup().after(List.of()).overlapping(false);
    if (hints.mayOverlap() && !setup.isSampled() && dice.percent(30)) {
      setup = setup.overlapping(true);
    }
    if (hints.keepsHostState() && dice.percent(50)) {
      double most = setup.isSampled() ? CHEAP : CHEAP + costs.full(recipe.sizes());
      setup =
          setup.after(
              Stream.generate(() -> related(recipe, dice))
                  .limit(dice.logUniform(MOST_EARLIER))
                  .filter(
                      sizes ->
                          domain.space(recipe.computes()).accepts(sizes)
                              && costs.full(sizes) <= most)
                  .toList());
    }
    return recipe.with(setup);
  }

  /**
   * A cache goes wrong where its key leaves out the one size that has changed, or where it grows.
   */
  private Sizes related(Recipe recipe, Dice dice) {
    ShapeSpace space = domain.space(recipe.computes());
    Sizes sizes = recipe.sizes();
    if (dice.percent(10)) {
      return space.construct(sizes.with(Axis.K, sizes.n()).with(Axis.N, sizes.k()), dice);
    }
    for (Axis axis : dice.shuffled(List.of(Axis.values())).subList(0, dice.oneOf(1, 1, 1, 2, 3))) {
      int size = sizes.get(axis);
      int other =
          dice.oneOf(
              1,
              1,
              size / 2,
              size - 1,
              size + 1,
              2 * size,
              dice.logUniform(size),
              dice.logUniform(Math.max(size, 1 << 12)));
      sizes = sizes.with(axis, space.step(axis, Math.max(other, 1), 0));
    }
    return space.construct(
        recipe.computes().batch() != Computes.Batch.NONE && dice.percent(30)
            ? Domain.withBatch(recipe.computes(), sizes, dice)
            : sizes,
        dice);
  }
}
