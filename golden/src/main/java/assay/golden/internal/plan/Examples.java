package assay.golden.internal.plan;

import assay.files.Computes;
import assay.golden.internal.generate.Domain;
import assay.golden.internal.generate.Values;
import assay.golden.internal.trial.Attempt;
import assay.golden.internal.trial.Recipe;
import assay.harness.Dice;
import assay.harness.Example;
import assay.harness.Outcome;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The part of the floor that the target names itself, as far as the claim allows it. */
final class Examples {
  private static final int TRIES = 3;

  private final AffordableShapes shapes;
  private final List<Example> live = new ArrayList<>();
  private final Deque<Example> waiting;
  private final Map<Recipe, Example> running = new HashMap<>();
  private final Map<Example, Integer> tries = new HashMap<>();

  /** With what came of each one's last try, once it gets no more. */
  private final Map<Example, Optional<Outcome.Result>> unjudged = new LinkedHashMap<>();

  Examples(AffordableShapes shapes) {
    this.shapes = shapes;
    Domain domain = shapes.domain();
    Set<Computes> claimed = new HashSet<>(domain.computes());
    shapes.target().examples().stream()
        .distinct()
        .filter(each -> claimed.contains(each.computes()))
        .filter(each -> domain.space(each.computes()).accepts(each.sizes()))
        .forEach(live::add);
    waiting = new ArrayDeque<>(live);
    live.forEach(each -> unjudged.put(each, Optional.empty()));
  }

  boolean isOpen() {
    return !waiting.isEmpty() || !running.isEmpty();
  }

  List<Shortfall> shortfalls() {
    return unjudged.entrySet().stream()
        .map(
            each ->
                new Shortfall(
                    each.getKey().computes() + " at " + each.getKey().sizes(), each.getValue()))
        .toList();
  }

  void retire(Predicate<Computes> which) {
    Predicate<Example> retired = each -> which.test(each.computes());
    live.removeIf(retired);
    waiting.removeIf(retired);
    running.values().removeIf(retired);
    unjudged.keySet().removeIf(retired);
  }

  /** Each has plain values first. Once all have had them, they come again with any. */
  Optional<Planned> next(Dice dice) {
    if (live.isEmpty()) {
      return Optional.empty();
    }
    Example example = waiting.poll();
    if (example == null) {
      Recipe again = recipe(dice.pick(live), Values.draw(dice, shapes.target().traits().scales()));
      return Optional.of(new Planned(again, shapes.work(again), false));
    }
    Recipe recipe = recipe(example, Values.plain(dice.bits()));
    running.put(recipe, example);
    tries.merge(example, 1, Integer::sum);
    return Optional.of(new Planned(recipe, shapes.work(recipe), true));
  }

  private static Recipe recipe(Example example, Values values) {
    return new Recipe(example.computes(), example.sizes(), values, example.setup());
  }

  void learn(Attempt attempt) {
    Example example = running.remove(attempt.recipe());
    if (example == null) {
      return;
    }
    if (attempt.provedRight()) {
      unjudged.remove(example);
    } else if (tries.getOrDefault(example, 0) < TRIES) {
      waiting.add(example);
    } else {
      unjudged.put(example, Optional.of(attempt.outcome().result()));
    }
  }
}
