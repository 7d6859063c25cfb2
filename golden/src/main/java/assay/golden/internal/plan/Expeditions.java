package assay.golden.internal.plan;

import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.generate.Values;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Costs;
import assay.golden.internal.trial.Recipe;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Outcome;
import assay.harness.Sizes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Cases that are too dear to be drawn by chance, for faults that no cheaper case can show. They
 * take turns, and together get a fixed share of the work, however fast or slow the target is.
 */
final class Expeditions {
  private static final double SHARE = 0.25;

  /** The most that one of them may cost. */
  static final double UTMOST = 160e6;

  private static final double USUAL = 20e6;

  /** About 50 million weights, which a worker gets in a file. */
  static final double MOST_ON_HOST = 10e6;

  private static final int MAX_DOUBTS = 8;

  /** Beyond most tiles times most numbers of blocks that a launch may be limited to. */
  private static final int WIDE = 1 << 14;

  private final AffordableShapes shapes;
  private final Costs costs;
  private final Deque<Recipe> doubts = new ArrayDeque<>();
  private @Nullable Recipe waiting;
  private double credit;
  private int turn;
  private boolean farthestTried;
  private boolean widestTried;

  Expeditions(AffordableShapes shapes) {
    this.shapes = shapes;
    costs = shapes.costs();
  }

  void learn(Attempt attempt) {
    credit += SHARE * (double) attempt.work();
    if (attempt.outcome().result() instanceof Outcome.Passed passed && passed.doubtful()) {
      doubts.addFirst(attempt.recipe());
      if (doubts.size() > MAX_DOUBTS) {
        doubts.removeLast();
      }
    }
  }

  /** The next one, if the other cases have done enough work by now. */
  Optional<Recipe> next(Recipe drawn, Dice dice) {
    if (waiting == null) {
      Recipe plain = drawn.with(Values.plain(dice.bits())).with(drawn.setup().once());
      waiting = choose(plain, dice).filter(recipe -> shapes.work(recipe) <= UTMOST).orElse(null);
    }
    Recipe recipe = waiting;
    if (recipe == null || shapes.work(recipe) > credit) {
      return Optional.empty();
    }
    credit -= shapes.work(recipe);
    waiting = null;
    return Optional.of(recipe);
  }

  private Optional<Recipe> choose(Recipe plain, Dice dice) {
    List<Double> overflows = shapes.overflows(plain.computes());
    if (!doubts.isEmpty() && turn++ % 2 == 0) {
      return Optional.of(whole(doubts.removeFirst(), plain, dice));
    }
    if (!farthestTried) {
      farthestTried = true;
      return overflows.reversed().stream()
          .flatMap(weights -> far(plain, weights, true, dice).stream())
          .findFirst();
    }
    if (!widestTried) {
      widestTried = true;
      return Optional.of(widest(plain, dice));
    }
    return switch (dice.below(4)) {
      case 0 ->
          overflows.isEmpty() ? Optional.empty() : far(plain, dice.pick(overflows), false, dice);
      case 1 -> Optional.of(broad(plain, dice));
      default -> Optional.of(wide(plain, dice));
    };
  }

  /** The first and the last block, with offsets beyond 32 bits, even if each has much to do. */
  private Optional<Recipe> far(Recipe plain, double weights, boolean nearest, Dice dice) {
    return shapes
        .sample(plain.with(shapes.vast(plain, weights, nearest, dice)), UTMOST, dice)
        .map(
            recipe ->
                recipe.setup().isSampled() ? recipe.with(recipe.setup().withBlocks(2)) : recipe)
        .map(
            recipe ->
                shapes.work(recipe) <= UTMOST ? recipe : recipe.with(recipe.setup().withBlocks(1)));
  }

  /**
   * Sampled blocks cannot show that no block writes an output, so all of that shape runs, or as
   * much of its K and M as can.
   */
  private Recipe whole(Recipe doubt, Recipe plain, Dice dice) {
    ShapeSpace space = shapes.domain().space(doubt.computes());
    Sizes sizes = doubt.sizes();
    for (Axis axis : dice.percent(75) ? List.of(Axis.K, Axis.M) : List.of(Axis.M, Axis.K)) {
      // A row that is left out may be the very one that is not written.
      int most = Domain.largest(space, axis, sizes, within((axis == Axis.M ? 4 : 2) * USUAL));
      sizes = sizes.with(axis, Math.min(most, sizes.get(axis)));
    }
    return doubt.with(space.construct(sizes, dice)).with(plain.values()).with(plain.setup());
  }

  /** Every block of as many outputs as can be paid for. */
  private Recipe widest(Recipe plain, Dice dice) {
    ShapeSpace space = shapes.domain().space(plain.computes());
    int n = Domain.largest(space, Axis.N, plain.sizes(), s -> costs.full(s) <= 2.5 * USUAL);
    return plain.with(space.construct(plain.sizes().with(Axis.N, n), dice));
  }

  /** Every block of a long N, with as many rows and terms as can then be paid for. */
  private Recipe wide(Recipe plain, Dice dice) {
    ShapeSpace space = shapes.domain().space(plain.computes());
    int group = plain.computes().format().group();
    Predicate<Sizes> affordable = within(2 * USUAL);
    int most = Domain.largest(space, Axis.N, plain.sizes(), affordable);
    Sizes sizes =
        plain
            .sizes()
            .with(
                Axis.N,
                shapes
                    .picker()
                    .between(space, Axis.N, group, Math.min(WIDE, most / 2), most, dice));
    for (Axis axis : dice.shuffled(List.of(Axis.M, Axis.K))) {
      most = Domain.largest(space, axis, sizes, affordable);
      sizes = sizes.with(axis, shapes.picker().between(space, axis, group, most / 2, most, dice));
    }
    return plain.with(space.construct(sizes, dice));
  }

  private Predicate<Sizes> within(double work) {
    return sizes -> costs.full(sizes) <= work && Costs.host(sizes, false) <= MOST_ON_HOST;
  }

  private Recipe broad(Recipe plain, Dice dice) {
    return plain.with(
        shapes
            .domain()
            .drawBroad(plain.computes(), plain.sizes(), within(USUAL), shapes.picker(), dice));
  }
}
