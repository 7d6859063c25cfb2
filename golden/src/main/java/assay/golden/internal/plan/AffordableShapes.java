package assay.golden.internal.plan;

import assay.files.Computes;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.generate.SizePicker;
import assay.golden.internal.generate.Values;
import assay.golden.internal.generate.Values.ActivationStyle;
import assay.golden.internal.generate.Values.Special;
import assay.golden.internal.trial.Costs;
import assay.golden.internal.trial.Recipe;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Hints;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.harness.Target;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Gives a recipe a shape, and a number of blocks, that a given amount of work pays for. */
record AffordableShapes(Target target, Domain domain, Costs costs, SizePicker picker) {
  private static final List<Axis> AXES = List.of(Axis.values());
  private static final int BROAD_PERCENT = 20;

  /** Draws a shape whose every block runs. */
  Recipe full(Recipe recipe, double cap, Dice dice) {
    double floor = costs.full(recipe.sizes());
    double allowed = cap + floor + 3 * Math.min(floor, cap);
    for (int tries = 0; tries < 4; tries++) {
      Predicate<Sizes> affordable = s -> costs.full(s) <= allowed;
      Sizes sizes =
          dice.percent(BROAD_PERCENT)
              ? domain.drawBroad(recipe.computes(), recipe.sizes(), affordable, picker, dice)
              : domain.draw(
                  recipe.computes(), recipe.sizes(), dice.shuffled(AXES), affordable, picker, dice);
      if (costs.full(sizes) <= 4 * allowed) {
        return recipe.with(sizes);
      }
    }
    return recipe;
  }

  /** Draws a shape of which a few blocks run. */
  Optional<Recipe> sampled(Recipe recipe, double cap, Dice dice) {
    ShapeSpace space = domain.space(recipe.computes());
    double floor = 2 * sampledWork(recipe, recipe.sizes(), 1);
    if (Double.isInfinite(floor)) {
      return Optional.empty();
    }
    Sizes sizes = recipe.sizes();
    Predicate<Sizes> affordable =
        s -> !space.accepts(s) || sampledWork(recipe, s, 2) <= Math.max(2 * cap, floor);
    if (dice.percent(BROAD_PERCENT)) {
      Sizes broad = domain.drawBroad(recipe.computes(), sizes, affordable, picker, dice);
      return sample(recipe.with(broad), Math.max(4 * cap, floor), dice);
    }
    boolean focused = dice.percent(15);
    for (Axis axis : dice.shuffled(AXES)) {
      int most = Domain.largest(space, axis, sizes, affordable);
      // A shape that runs in full needs no sampling, so lean towards the top.
      int size = 0;
      for (int draws = axis == Axis.M ? 1 : dice.between(1, 5); draws > 0; draws--) {
        size =
            Math.max(
                size,
                picker.pick(space, axis, recipe.computes().format().group(), most, focused, dice));
      }
      sizes = sizes.with(axis, size);
    }
    return sample(recipe.with(space.construct(sizes, dice)), Math.max(4 * cap, floor), dice);
  }

  /** Runs as many blocks as {@code cap} pays for, or nothing if it pays for none. */
  Optional<Recipe> sample(Recipe recipe, double cap, Dice dice) {
    Sizes sizes = recipe.sizes();
    if (costs.full(sizes) <= cap / 4) {
      return Optional.of(recipe);
    }
    boolean needless =
        !costs.affordsSamples() && costs.full(domain.space(recipe.computes()).smallest()) <= cap;
    if (needless || sampledWork(recipe, sizes, 1) > cap) {
      return Optional.empty();
    }
    Hints.Sampling sampling = target.hints().sampling(recipe.computes(), sizes).orElseThrow();
    int blocks = sampling.anyValues() ? 4 : 32;
    while (blocks > 1 && sampledWork(recipe, sizes, blocks) > cap / 2) {
      blocks /= 2;
    }
    Values values = recipe.values();
    if (!sampling.anyValues()) {
      values =
          values
              .with(dice.percent(30) ? ActivationStyle.ONE_HOT : ActivationStyle.FEW)
              .with(Special.NONE);
    }
    return Optional.of(recipe.with(values).with(recipe.setup().withBlocks(blocks)));
  }

  /** Whether any x can be judged, or only one of a few terms. */
  boolean takesAnyValues(Recipe recipe) {
    return !recipe.setup().isSampled()
        || target
            .hints()
            .sampling(recipe.computes(), recipe.sizes())
            .filter(Hints.Sampling::anyValues)
            .isPresent();
  }

  /** What a case is expected to cost. */
  double work(Recipe recipe) {
    Setup setup = recipe.setup();
    return setup.isSampled()
        ? sampledWork(recipe, recipe.sizes(), setup.blocks())
        : costs.full(recipe.sizes()) * setup.calls();
  }

  private double sampledWork(Recipe recipe, Sizes sizes, int blocks) {
    return target
        .hints()
        .sampling(recipe.computes(), sizes)
        .map(
            sampling ->
                Costs.host(sizes, true)
                    + 2 * costs.device(sizes) * sampling.share().applyAsDouble(blocks))
        .orElse(Double.POSITIVE_INFINITY);
  }

  /** Draws a shape with at least this many weights in a matrix, and few rows. */
  Sizes vast(Recipe recipe, double weights, boolean nearest, Dice dice) {
    ShapeSpace space = domain.space(recipe.computes());
    Sizes sizes = recipe.sizes();
    int group = recipe.computes().format().group();
    int least = (int) Math.ceil(weights / space.largest(Axis.N));
    int k =
        nearest
            ? space.step(Axis.K, least, 0)
            : picker.between(space, Axis.K, group, least, space.largest(Axis.K), dice);
    int n =
        picker.between(space, Axis.N, 1, (int) Math.ceil(weights / k), space.largest(Axis.N), dice);
    int m =
        nearest ? sizes.m() : picker.pick(space, Axis.M, 1, dice.oneOf(4, 8, 16, 64), false, dice);
    return space.construct(sizes.with(Axis.M, m).with(Axis.K, k).with(Axis.N, n), dice);
  }

  /**
   * How many weights a matrix must have for its last rows to lie past an offset that 32 bits cannot
   * hold: signed or not, in elements or in bytes. Only those that the claim allows, fewest first.
   */
  List<Double> overflows(Computes computes) {
    ShapeSpace space = domain.space(computes);
    double most = (double) space.largest(Axis.K) * space.largest(Axis.N);
    double perByte = (double) Byte.SIZE / computes.format().bits();
    return Stream.of(0x1p31, 0x1p32, 0x1p31 * perByte, 0x1p32 * perByte)
        .map(weights -> weights * (1 + 0x1p-5))
        .filter(weights -> weights <= most)
        .distinct()
        .sorted()
        .toList();
  }
}
