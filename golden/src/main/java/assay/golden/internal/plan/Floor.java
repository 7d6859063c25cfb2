package assay.golden.internal.plan;

import assay.files.Computes;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.Values;
import assay.golden.internal.plan.Goal.Rank;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Costs;
import assay.golden.internal.trial.Recipe;
import assay.harness.Dice;
import assay.harness.Outcome;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.harness.Traits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans the cases that a pass needs at the least, and keeps track of which have been judged. */
public final class Floor {
  private static final int TRIES = 6;

  /** What the cases of {@link Rank#MORE_DECODERS} that a pass needs may cost together. */
  private static final double FOR_MORE_DECODERS = 60e6;

  /** The share of the work for the goals that it does not need. */
  private static final double SHARE = 0.3;

  /** About 300 million weights, for a target that cannot be sampled. */
  private static final double UTMOST_ON_HOST = 60e6;

  private static final int CANDIDATES = 12;

  /** A goal, and how far it has got. */
  private static final class Pursuit {
    final Goal goal;
    final Set<Computes> products;
    boolean needed;

    boolean running;
    boolean sampleWillDo;
    int tries;
    Outcome.@Nullable Result obstacle;

    Pursuit(Goal goal) {
      this.goal = goal;
      products = new HashSet<>(goal.products());
      needed = goal.rank() != Rank.EXTRA;
      sampleWillDo = goal.wholeUpTo() == 0;
    }

    boolean isSettled() {
      return tries >= TRIES && !running;
    }
  }

  private final AffordableShapes shapes;
  private final Domain domain;
  private final List<Pursuit> unmet;
  private final Examples examples;
  private final Map<Recipe, List<Pursuit>> running = new HashMap<>();
  private final Set<Computes> accepted = new HashSet<>();
  private double leftForDecoders = FOR_MORE_DECODERS;
  private double credit;

  Floor(AffordableShapes shapes) {
    this.shapes = shapes;
    domain = shapes.domain();
    examples = new Examples(shapes);
    unmet = new ArrayList<>(Goals.of(domain).stream().map(Pursuit::new).toList());
  }

  /** Whether more cases could still cover a part that a pass needs. */
  public boolean isOpen() {
    return examples.isOpen() || unmet.stream().anyMatch(each -> each.needed && !each.isSettled());
  }

  public List<Shortfall> shortfalls() {
    Stream<Shortfall> goals =
        unmet.stream()
            .filter(this::blocksPass)
            .map(
                each ->
                    new Shortfall(
                        each.goal.name(),
                        Optional.ofNullable(each.obstacle).filter(_ -> each.isSettled())));
    return Stream.concat(goals, examples.shortfalls().stream()).toList();
  }

  /** A backend may refuse a whole format; nothing may refuse only the shapes of the floor. */
  private boolean blocksPass(Pursuit pursuit) {
    boolean refused = pursuit.isSettled() && pursuit.obstacle instanceof Outcome.Refused;
    if (!isGuessed()) {
      return pursuit.needed || (refused && pursuit.goal.rank() != Rank.EXTRA);
    }
    return pursuit.needed && !(refused && pursuit.goal.rank() == Rank.PRODUCT);
  }

  void retire(Predicate<Computes> which) {
    unmet.removeIf(each -> each.products.stream().allMatch(which));
    examples.retire(which);
  }

  void learn(Attempt attempt) {
    examples.learn(attempt);
    credit += SHARE * (double) attempt.work();
    Recipe recipe = attempt.recipe();
    List<Pursuit> aims = running.isEmpty() ? null : running.remove(recipe);
    if (aims != null) {
      aims.forEach(each -> each.running = false);
      aims.getFirst().obstacle = attempt.outcome().result();
    }
    if (attempt.provedRight()) {
      accepted.add(recipe.computes());

      // Values that are drawn freely may have too few terms to stand for their shape.
      if (aims != null && !attempt.judged().operands().expected().getFirst().zerosPass()) {
        unmet.removeIf(each -> isCovered(each, recipe));
      }
    }
  }

  private boolean isCovered(Pursuit pursuit, Recipe recipe) {
    return pursuit.products.contains(recipe.computes())
        && pursuit.goal.saturated() == recipe.values().isSaturated()
        && (pursuit.sampleWillDo || recipe.setup().runsEveryBlock())
        && pursuit.goal.wish().isMetBy(recipe.sizes(), domain.space(recipe.computes()));
  }

  Optional<Planned> nextExample(Dice dice) {
    return examples.next(dice);
  }

  /** A case for the next goal, unless the goals before it are still running. */
  Optional<Planned> next(Setup setup, Predicate<Computes> live, Dice dice) {
    Rank rank = null;
    for (Pursuit pursuit : unmet) {
      if (pursuit.isSettled()) {
        continue;
      }
      if (rank != null && pursuit.goal.rank() != rank && !mayOverlap(rank, pursuit.goal.rank())) {
        break;
      }
      rank = rank == null ? pursuit.goal.rank() : rank;
      if (!pursuit.running && (pursuit.needed || credit > 0)) {
        Optional<Planned> step = pursue(pursuit, setup, live, dice);
        if (step.isPresent()) {
          return step;
        }
      }
    }
    return Optional.empty();
  }

  private boolean mayOverlap(Rank running, Rank next) {
    return running == Rank.PRODUCT ? next == Rank.SIZE && !isGuessed() : running != Rank.SIZE;
  }

  private Optional<Planned> pursue(
      Pursuit pursuit, Setup setup, Predicate<Computes> live, Dice dice) {
    Goal goal = pursuit.goal;
    List<Computes> choices = choicesFor(goal, live);
    if (choices.isEmpty()) {
      pursuit.tries = TRIES;
      pursuit.needed = false;
      return Optional.empty();
    }
    Recipe recipe =
        IntStream.range(0, Math.min(CANDIDATES, 2 * choices.size() - 1))
            .mapToObj(_ -> recipeFor(pursuit, dice.pick(choices), setup, dice))
            .max(Comparator.comparingDouble(each -> merit(pursuit, each)))
            .orElseThrow();
    if (Costs.host(recipe.sizes(), recipe.setup().isSampled()) > UTMOST_ON_HOST) {
      pursuit.tries = TRIES;
      pursuit.obstacle = Outcome.Cause.TOO_LARGE.result();
      return Optional.empty();
    }
    double work = shapes.work(recipe);
    if (goal.rank() == Rank.MORE_DECODERS && pursuit.needed) {
      pursuit.needed = work <= leftForDecoders;
      leftForDecoders -= pursuit.needed ? work : 0;
    }
    if (!pursuit.needed) {
      if (credit <= 0 || work > Expeditions.UTMOST) {
        pursuit.tries += credit > 0 ? 1 : 0;
        return Optional.empty();
      }
      credit -= work;
    }
    pursuit.tries++;
    pursuit.sampleWillDo |= !recipe.setup().runsEveryBlock();
    var aims = new LinkedHashSet<>(List.of(pursuit));
    unmet.stream().filter(each -> !each.running && isCovered(each, recipe)).forEach(aims::add);
    aims.forEach(each -> each.running = true);
    running.put(recipe, List.copyOf(aims));
    return Optional.of(new Planned(recipe, work * pursuit.tries, pursuit.needed));
  }

  /** Past the first rank, those that the target is known to accept. */
  private List<Computes> choicesFor(Goal goal, Predicate<Computes> live) {
    List<Computes> all = goal.products().stream().filter(live).toList();
    List<Computes> known = all.stream().filter(accepted::contains).toList();
    boolean optional = isGuessed() && goal.rank().compareTo(Rank.DECODER) > 0;
    return known.isEmpty() && !optional ? all : known;
  }

  /** How many goals a case would cover, for its work. A second try takes any. */
  private double merit(Pursuit pursuit, Recipe recipe) {
    if (pursuit.tries > 0) {
      return 0;
    }
    long covered = unmet.stream().filter(each -> !each.running && isCovered(each, recipe)).count();
    return (double) covered / recipe.sizes().pairs();
  }

  private Recipe recipeFor(Pursuit pursuit, Computes computes, Setup setup, Dice dice) {
    Goal goal = pursuit.goal;
    int batch = computes.batch() == Computes.Batch.NONE ? 1 : goal.rank() == Rank.PRODUCT ? 3 : 2;
    Sizes sizes = goal.wish().find(domain.space(computes), pursuit.tries).orElseThrow();
    var whole =
        new Recipe(
            computes,
            sizes.withBatch(batch, batch),
            goal.saturated() ? Values.saturated(dice.bits()) : Values.plain(dice.bits()),
            setup.once());
    double work = shapes.work(whole);
    // Where sampled blocks have twice finished no output, all must run.
    boolean sampleFailed = pursuit.sampleWillDo && pursuit.needed && pursuit.tries >= 2;
    Recipe sampled = shapes.sample(whole, work / 2, dice).orElse(whole);
    if (work > goal.wholeUpTo() && !sampleFailed) {
      return sampled;
    }
    return sampled.setup().isSampled()
            && Costs.host(whole.sizes(), false) > Expeditions.MOST_ON_HOST
        ? sampled.with(sampled.setup().withBlocks(Setup.EVERY_BLOCK))
        : whole;
  }

  /** Whether the claim is only a guess at what the target supports. */
  private boolean isGuessed() {
    return shapes.target().traits().pledge() == Traits.Pledge.EVERY_KERNEL;
  }
}
