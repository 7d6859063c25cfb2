package assay.golden.internal.fuzz;

import assay.files.Computes;
import assay.golden.internal.generate.Axis;
import assay.golden.internal.generate.Dice;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.generate.SizePicker;
import assay.golden.internal.generate.Sizes;
import assay.golden.internal.generate.Values;
import assay.golden.internal.generate.Values.ActivationStyle;
import assay.golden.internal.generate.Values.Special;
import assay.golden.internal.harness.Outcome;
import assay.golden.internal.harness.Setup;
import assay.golden.internal.harness.Target;
import assay.reference.format.Format;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides each case from the seed, its number, and what earlier cases cost and reached. */
final class Planner {
  /** The first cases are small, to learn the costs; the corners of the claim come next. */
  private static final int WARM_UP = 40;

  private static final int CORNERS = 8;
  private static final int WIDEST_RUN = 2000;
  private static final double LIGHT = 30e3;
  private static final double MEDIUM = 250e3;
  private static final double HEAVY = 2e6;
  private static final double HEAVIEST = 12e6;

  /**
   * A shape that must run in full, because nothing smaller is allowed or will tell, may cost this.
   */
  private static final double UTMOST = 100e6;

  private static final int CANDIDATES = 16;
  private static final int MAX_ESCALATIONS = 2;
  private static final int REFUSALS_TO_AVOID = 4;
  private static final List<Axis> AXES = List.of(Axis.values());

  private final Target target;
  private final Domain domain;
  private final Costs costs;
  private final long seed;
  private final SizePicker picker;
  private final PathCounts paths = new PathCounts();
  private final EdgeSolver edges;
  private final List<Computes> live;
  private final Map<Format, Integer> refusalsInARow = new HashMap<>();
  private final Map<String, Integer> dispatches = new HashMap<>();
  private @Nullable Recipe doubtful;
  private int escalations;

  Planner(Target target, Domain domain, Costs costs, long seed) {
    this.target = target;
    this.domain = domain;
    this.costs = costs;
    this.seed = seed;
    picker =
        new SizePicker(
            Stream.concat(target.landmarks().stream(), domain.constants().stream()).toList());
    live = new ArrayList<>(domain.computes());
    edges = new EdgeSolver(target);
  }

  /** Stops drawing some products, and tells whether any are left. */
  boolean retire(Predicate<Computes> which) {
    live.removeIf(which);
    return !live.isEmpty();
  }

  boolean isLive(Computes computes) {
    return live.contains(computes);
  }

  void learn(Attempt attempt) {
    Recipe recipe = attempt.recipe();
    Outcome outcome = attempt.outcome();
    if (outcome.result() instanceof Outcome.Refused) {
      refusalsInARow.merge(recipe.computes().format(), 1, Integer::sum);
    }
    if (outcome.result() instanceof Outcome.Passed passed) {
      refusalsInARow.remove(recipe.computes().format());
      dispatches.merge(dispatchOf(recipe), 1, Integer::sum);
      edges.learn(recipe);
      paths.add(recipe, outcome.paths(), attempt.work());
      if (!recipe.setup().isSampled()) {
        costs.learn(recipe.sizes(), outcome.work() / (recipe.setup().twice() ? 2 : 1));
      }
      if (passed.doubtful() && escalations < MAX_ESCALATIONS) {
        escalate(recipe);
      }
    }
  }

  /** Sampled blocks cannot show that no block writes an output, so that shape runs in full. */
  private void escalate(Recipe recipe) {
    ShapeSpace space = domain.space(recipe.computes());
    Sizes thin = space.smallest().with(Axis.N, recipe.sizes().n());
    Sizes chosen =
        costs.full(recipe.sizes()) <= HEAVIEST || !space.accepts(thin) ? recipe.sizes() : thin;
    if (doubtful == null && costs.full(chosen) <= UTMOST) {
      doubtful = recipe.with(chosen).with(Values.plain(seed)).with(Setup.PLAIN);
      escalations++;
    }
  }

  /** Plans case {@code number}, the {@code ordinal}th of this shard. */
  Recipe plan(long number, long ordinal) {
    Recipe waiting = doubtful;
    doubtful = null;
    if (waiting != null && isLive(waiting.computes())) {
      return waiting;
    }
    Dice dice = Dice.of(seed, number);
    Recipe recipe = fresh(dice);
    if (ordinal < WARM_UP) {
      return number == 0 ? recipe : full(recipe, ordinal < WARM_UP / 2 ? LIGHT / 3 : LIGHT, dice);
    }
    if (ordinal < WARM_UP + CORNERS) {
      return corner(recipe, (int) (ordinal - WARM_UP), dice);
    }
    if (ordinal == WIDEST_RUN) {
      return widest(recipe, dice);
    }
    int lot = dice.below(1000);
    double cap =
        lot < 640 ? LIGHT : lot < 930 ? MEDIUM : lot < 995 || ordinal < 200 ? HEAVY : HEAVIEST;
    Optional<Recipe> edge =
        dice.percent(25) ? atEdges(recipe, Math.max(cap, MEDIUM), dice) : Optional.empty();
    if (edge.isPresent()) {
      return edge.get();
    }
    if (dice.percent(25)) {
      Optional<Recipe> rare = paths.rare(dice, 4 * cap).filter(found -> isLive(found.computes()));
      if (rare.isPresent()) {
        return mutate(rare.get(), cap, dice);
      }
    }
    if (dice.percent(cap == LIGHT ? 8 : 35) || costs.full(recipe.sizes()) > 10 * cap) {
      Optional<Recipe> sampled = sampled(recipe, cap, dice);
      if (sampled.isPresent()) {
        return sampled.get();
      }
    }
    return dice.percent(10) ? unusual(recipe, cap, dice) : full(recipe, cap, dice);
  }

  /**
   * Of several shapes, the one whose launches are least like those so far. Telling costs no run.
   */
  private Recipe unusual(Recipe recipe, double cap, Dice dice) {
    Recipe best = full(recipe, cap, dice);
    for (int i = 0; i < CANDIDATES && !dispatchOf(best).isEmpty(); i++) {
      Recipe other = full(recipe, cap, dice);
      best =
          dispatches.getOrDefault(dispatchOf(other), 0)
                  < dispatches.getOrDefault(dispatchOf(best), 0)
              ? other
              : best;
    }
    return best;
  }

  private Optional<Recipe> atEdges(Recipe recipe, double cap, Dice dice) {
    Recipe start = dice.percent(40) ? recipe : full(recipe, LIGHT / 3, dice);
    return edges
        .solve(start, domain.space(recipe.computes()), dice)
        .map(recipe::with)
        .flatMap(
            solved ->
                costs.full(solved.sizes()) <= 2 * cap
                    ? Optional.of(solved)
                    : sample(solved, 4 * cap, dice));
  }

  private String dispatchOf(Recipe recipe) {
    return target.dispatch(recipe.computes(), recipe.sizes());
  }

  /** A case that is cheap to prepare, whatever it costs to run. */
  Recipe scout(long number) {
    Dice dice = Dice.of(~seed, number);
    Recipe recipe = fresh(dice);
    double cap = dice.percent(90) ? LIGHT / 10 : LIGHT;
    Sizes sizes =
        domain.draw(
            recipe.computes(),
            recipe.sizes(),
            dice.shuffled(AXES),
            s -> Costs.host(s, false) <= cap,
            picker,
            dice);
    // Fast kernels want round sizes.
    for (Axis axis : List.of(Axis.K, Axis.N)) {
      int tile = dice.percent(50) ? 1 : 1 << dice.between(3, axis == Axis.K ? 9 : 4);
      sizes = sizes.with(axis, Math.ceilDiv(sizes.get(axis), tile) * tile);
    }
    return recipe.with(domain.space(recipe.computes()).construct(sizes, dice));
  }

  private Recipe fresh(Dice dice) {
    Computes computes = Domain.pick(live, dice);
    for (int tries = 0;
        tries < 3 && refusalsInARow.getOrDefault(computes.format(), 0) >= REFUSALS_TO_AVOID;
        tries++) {
      computes = Domain.pick(live, dice);
    }
    Sizes sizes = Domain.withBatch(computes, domain.space(computes).smallest(), dice);
    return new Recipe(computes, sizes, Values.draw(dice, target.scales()), Setup.draw(dice));
  }

  private Recipe full(Recipe recipe, double cap, Dice dice) {
    double floor = costs.full(recipe.sizes());
    double allowed = cap + floor + 3 * Math.min(floor, cap);
    for (int tries = 0; tries < 4; tries++) {
      Sizes sizes =
          domain.draw(
              recipe.computes(),
              recipe.sizes(),
              dice.shuffled(AXES),
              s -> costs.full(s) <= allowed,
              picker,
              dice);
      if (costs.full(sizes) <= 4 * allowed) {
        return recipe.with(sizes);
      }
    }
    return recipe;
  }

  private Optional<Recipe> sampled(Recipe recipe, double cap, Dice dice) {
    ShapeSpace space = domain.space(recipe.computes());
    double floor = 2 * sampledWork(recipe, recipe.sizes(), 1);
    if (Double.isInfinite(floor)) {
      return Optional.empty();
    }
    Sizes sizes = recipe.sizes();
    Predicate<Sizes> affordable =
        s -> !space.accepts(s) || sampledWork(recipe, s, 2) <= Math.max(2 * cap, floor);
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
  private Optional<Recipe> sample(Recipe recipe, double cap, Dice dice) {
    Sizes sizes = recipe.sizes();
    if (costs.full(sizes) <= cap / 4) {
      return Optional.of(recipe);
    }
    if (sampledWork(recipe, sizes, 1) > cap) {
      return Optional.empty();
    }
    Target.Sampling sampling = target.sampling(recipe.computes(), sizes).orElseThrow();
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

  private double sampledWork(Recipe recipe, Sizes sizes, int blocks) {
    return target
        .sampling(recipe.computes(), sizes)
        .map(
            sampling ->
                Costs.host(sizes, true)
                    + 2
                        * costs.device(sizes)
                        * Math.min(1, (double) blocks / (double) sampling.blocks()))
        .orElse(Double.POSITIVE_INFINITY);
  }

  /** Each bit of {@code which} puts an axis at or just below its limit. */
  private Recipe corner(Recipe drawn, int which, Dice dice) {
    Recipe recipe = drawn.with(Values.plain(dice.bits())).with(drawn.setup().once());
    ShapeSpace space = domain.space(recipe.computes());
    Sizes sizes = recipe.sizes();
    for (Axis axis : AXES) {
      if ((which >> AXES.indexOf(axis) & 1) == 1 || (which == 0 && axis != Axis.M)) {
        sizes = sizes.with(axis, space.size(axis, space.count(axis) - (which == 0 ? 2 : 1)));
      }
    }
    Recipe wanted = recipe.with(space.construct(sizes, dice));
    return sample(wanted, HEAVIEST / 2, dice).orElseGet(() -> full(recipe, HEAVY, dice));
  }

  /** Every block of as many outputs as can be paid for once. */
  private Recipe widest(Recipe recipe, Dice dice) {
    ShapeSpace space = domain.space(recipe.computes());
    int n = Domain.largest(space, Axis.N, recipe.sizes(), sizes -> costs.full(sizes) <= UTMOST / 2);
    Sizes sizes = space.construct(recipe.sizes().with(Axis.N, n), dice);
    return costs.full(sizes) <= UTMOST
        ? recipe.with(sizes).with(Values.plain(dice.bits())).with(Setup.PLAIN)
        : recipe;
  }

  /** Stays near a case that reached a rare path, with other values or one other size. */
  private Recipe mutate(Recipe rare, double cap, Dice dice) {
    Recipe recipe = rare;
    int lot = dice.below(10);
    if (lot < 8) {
      recipe = recipe.with(Values.draw(dice, target.scales()));
    }
    Setup setup = dice.percent(50) ? Setup.draw(dice) : rare.setup();
    if (rare.setup().isSampled()) {
      return sample(recipe.with(setup.withBlocks(0)), 8 * cap, dice).orElse(rare);
    }
    if (lot >= 3) {
      double allowed = cap + 2 * costs.full(rare.sizes());
      Sizes sizes =
          domain.draw(
              rare.computes(),
              rare.sizes(),
              List.of(dice.pick(AXES)),
              s -> costs.full(s) <= allowed,
              picker,
              dice);
      recipe = costs.full(sizes) <= 2 * allowed ? recipe.with(sizes) : recipe;
    }
    return recipe.with(setup);
  }
}
