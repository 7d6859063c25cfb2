package assay.golden.internal.plan;

import assay.files.Computes;
import assay.golden.internal.generate.DisputedCode;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.generate.SizePicker;
import assay.golden.internal.generate.Values;
import assay.golden.internal.generate.Values.ActivationStyle;
import assay.golden.internal.generate.Values.Level;
import assay.golden.internal.generate.Values.Special;
import assay.golden.internal.generate.Values.WeightStyle;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Costs;
import assay.golden.internal.trial.Recipe;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Outcome;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.harness.Target;
import assay.reference.Sums;
import assay.reference.format.Format;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Decides each case from the seed, its number, and what earlier cases cost and reached. */
public final class Planner {
  /** The first cases are small, to learn the costs; the corners of the claim come next. */
  private static final int WARM_UP = 40;

  private static final int CORNERS = 8;

  private static final double LIGHT = 30e3;
  private static final double MEDIUM = 250e3;
  private static final double HEAVY = 2e6;
  private static final double HEAVIEST = 12e6;

  private static final int LONG_ROW = 256;
  private static final int CANDIDATES = 16;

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
  private final Set<Computes> retired = new HashSet<>();
  private final Map<Format, Integer> refusalsInARow = new HashMap<>();
  private final Map<String, Integer> dispatches = new HashMap<>();
  private final AffordableShapes shapes;
  private final Expeditions expeditions;
  private final Floor floor;
  private final OtherCalls otherCalls;

  public Planner(Target target, Domain domain, Costs costs, long seed) {
    this.target = target;
    this.domain = domain;
    this.costs = costs;
    this.seed = seed;
    picker =
        new SizePicker(
            Stream.concat(target.hints().landmarks().stream(), domain.constants().stream())
                .toList());
    live = new ArrayList<>(domain.computes());
    edges = new EdgeSolver(target);
    shapes = new AffordableShapes(target, domain, costs, picker);
    expeditions = new Expeditions(shapes);
    floor = new Floor(shapes);
    otherCalls = new OtherCalls(target.hints(), domain, costs);
  }

  public Floor floor() {
    return floor;
  }

  /** Stops drawing some products, and tells whether any are left. */
  public boolean retire(Predicate<Computes> which) {
    live.stream().filter(which).forEach(retired::add);
    live.removeAll(retired);
    floor.retire(retired::contains);
    return !live.isEmpty();
  }

  public boolean isLive(Computes computes) {
    return retired.isEmpty() || !retired.contains(computes);
  }

  public void learn(Attempt attempt) {
    Recipe recipe = attempt.recipe();
    Outcome outcome = attempt.outcome();
    costs.spend(attempt);
    expeditions.learn(attempt);
    floor.learn(attempt);
    if (outcome.result() instanceof Outcome.Refused) {
      refusalsInARow.merge(recipe.computes().format(), 1, Integer::sum);
    }
    if (outcome.result() instanceof Outcome.Passed) {
      refusalsInARow.remove(recipe.computes().format());
      dispatches.merge(dispatchOf(recipe), 1, Integer::sum);
      edges.learn(recipe);
      paths.add(recipe, outcome.paths(), attempt.work());
      if (!recipe.setup().isSampled() && recipe.setup().earlier().isEmpty()) {
        costs.learn(recipe.sizes(), outcome.work() / recipe.setup().calls());
      }
    }
  }

  /** Plans case {@code number}, the {@code ordinal}th of this shard. */
  public Planned plan(long number, long ordinal) {
    Dice dice = Dice.of(seed, number);
    Recipe drawn = fresh(dice);
    return ofFloor(drawn, ordinal, Dice.of(seed, ~number))
        .orElseGet(
            () -> {
              Recipe alone = explore(drawn, number, ordinal, dice);
              Recipe recipe = number == 0 ? alone : otherCalls.addTo(alone, dice);
              return new Planned(recipe, shapes.work(recipe), number == 0);
            });
  }

  /** The floor's goals get every second case, and the target's examples every fourth. */
  private Optional<Planned> ofFloor(Recipe drawn, long ordinal, Dice dice) {
    if (ordinal < WARM_UP + CORNERS || ordinal % 4 == 3) {
      return Optional.empty();
    }
    return ordinal % 2 == 0
        ? floor.next(drawn.setup(), this::isLive, dice)
        : floor.nextExample(dice);
  }

  private Recipe explore(Recipe recipe, long number, long ordinal, Dice dice) {
    if (ordinal < WARM_UP) {
      return first(recipe, number, ordinal < WARM_UP / 2 ? LIGHT / 3 : LIGHT, dice);
    }
    if (ordinal < WARM_UP + CORNERS) {
      return corner(recipe, (int) (ordinal - WARM_UP), dice);
    }
    return expeditions
        .next(recipe, dice)
        .filter(dear -> isLive(dear.computes()))
        .orElseGet(() -> aimed(ordinary(recipe, ordinal, dice), dice));
  }

  /** Where even the smallest shape is large, it runs whole once at most. */
  private Recipe first(Recipe recipe, long number, double cap, Dice dice) {
    double least = costs.full(recipe.sizes());
    Optional<Recipe> sampled =
        least > (number == 0 ? Expeditions.UTMOST : HEAVY)
            ? shapes.sampled(recipe, cap, dice)
            : Optional.empty();
    return sampled.orElseGet(() -> number == 0 ? recipe : shapes.full(recipe, cap, dice));
  }

  /** Each bit of {@code which} puts an axis at or just below its limit. */
  private Recipe corner(Recipe drawn, int which, Dice dice) {
    Recipe recipe =
        drawn.with(Values.plain(dice.bits())).with(drawn.setup().once().samplingTheEnd());
    ShapeSpace space = domain.space(recipe.computes());
    Sizes sizes = recipe.sizes();
    for (Axis axis : AXES) {
      if ((which >> AXES.indexOf(axis) & 1) == 1 || (which == 0 && axis != Axis.M)) {
        sizes = sizes.with(axis, space.size(axis, space.count(axis) - (which == 0 ? 2 : 1)));
      }
    }
    Recipe wanted = recipe.with(space.construct(sizes, dice));
    return shapes.sample(wanted, HEAVIEST / 2, dice).orElseGet(() -> first(recipe, 1, HEAVY, dice));
  }

  private Recipe ordinary(Recipe recipe, long ordinal, Dice dice) {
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
      Optional<Recipe> sampled =
          vast(recipe, cap, dice).or(() -> shapes.sampled(recipe, cap, dice));
      if (sampled.isPresent()) {
        return sampled.get();
      }
    }
    return dice.percent(10) ? unusual(recipe, cap, dice) : shapes.full(recipe, cap, dice);
  }

  /** Now and then, offsets beyond 32 bits, which only one of a kernel's paths may get wrong. */
  private Optional<Recipe> vast(Recipe recipe, double cap, Dice dice) {
    List<Double> overflows = shapes.overflows(recipe.computes());
    return overflows.isEmpty() || !dice.percent(15)
        ? Optional.empty()
        : shapes.sample(
            recipe.with(shapes.vast(recipe, dice.pick(overflows), false, dice)), 4 * cap, dice);
  }

  /** Now and then, suits the values to the shape, the format and the numbers in the code. */
  private Recipe aimed(Recipe recipe, Dice dice) {
    Computes computes = recipe.computes();
    Values values = recipe.values();
    int k = recipe.sizes().k();
    boolean narrow = computes.contract().sums() != Sums.F32;
    if (k > LONG_ROW && dice.percent(narrow ? 25 : 5)) {
      values = values.with(WeightStyle.FAINT).with(Level.ORDINARY);
      values = shapes.takesAnyValues(recipe) ? values.with(ActivationStyle.SIGNS) : values;
    }
    if (DisputedCode.fits(computes.format()) && dice.percent(3)) {
      values = values.with(Special.DISPUTED);
    }
    List<Float> numbers = target.hints().numbers(computes.types().working());
    int term = dice.percent(15) ? picker.term(k, computes.format().group(), dice) : -1;
    float number =
        numbers.isEmpty() || !dice.percent(6) ? 0 : dice.pick(numbers) * dice.oneOf(1, 1, 1, -1);
    return recipe.with(values.with(new Values.Cue(term, number)));
  }

  /**
   * Of several shapes, the one whose launches are least like those so far. Telling costs no run.
   */
  private Recipe unusual(Recipe recipe, double cap, Dice dice) {
    Recipe best = shapes.full(recipe, cap, dice);
    for (int i = 0; i < CANDIDATES && !dispatchOf(best).isEmpty(); i++) {
      Recipe other = shapes.full(recipe, cap, dice);
      best =
          dispatches.getOrDefault(dispatchOf(other), 0)
                  < dispatches.getOrDefault(dispatchOf(best), 0)
              ? other
              : best;
    }
    return best;
  }

  private Optional<Recipe> atEdges(Recipe recipe, double cap, Dice dice) {
    Recipe start = dice.percent(40) ? recipe : shapes.full(recipe, LIGHT / 3, dice);
    return edges
        .solve(start, domain.space(recipe.computes()), dice)
        .map(recipe::with)
        .flatMap(
            solved ->
                costs.full(solved.sizes()) <= 2 * cap
                    ? Optional.of(solved)
                    : shapes.sample(solved, 4 * cap, dice));
  }

  private String dispatchOf(Recipe recipe) {
    return target.hints().dispatch(recipe.computes(), recipe.sizes());
  }

  /** A case that is cheap to prepare, whatever it costs to run. */
  public Recipe scout(long number) {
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
    return new Recipe(
        computes,
        sizes,
        Values.draw(dice, target.traits().scales()),
        Setup.draw(dice, target.hints().remembers()));
  }

  /** Stays near a case that reached a rare path, with other values or one other size. */
  private Recipe mutate(Recipe rare, double cap, Dice dice) {
    Recipe recipe = rare;
    int lot = dice.below(10);
    if (lot < 8) {
      recipe = recipe.with(Values.draw(dice, target.traits().scales()));
    }
    Setup setup = dice.percent(50) ? Setup.draw(dice, target.hints().remembers()) : rare.setup();
    if (rare.setup().isSampled()) {
      return shapes.sample(recipe.with(setup.withBlocks(0)), 8 * cap, dice).orElse(rare);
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
