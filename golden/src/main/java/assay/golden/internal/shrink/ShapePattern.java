package assay.golden.internal.shrink;

import assay.golden.internal.generate.ShapeSpace;
import assay.golden.internal.trial.Recipe;
import assay.harness.Axis;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.ToLongFunction;

/** Fits a simple condition to the sizes of one axis at which a case fails. */
final class ShapePattern {
  private static final int LARGEST_TILE = 4096;

  /** A rule needs some failing sizes as witnesses, or one of the many would fit by chance. */
  private record Rule(String text, IntPredicate holds, int witnesses) {
    Rule(String text, IntPredicate holds) {
      this(text, holds, 4);
    }
  }

  private ShapePattern() {}

  /** The simplest rule that every failing size meets, and almost no passing size. */
  static Optional<String> find(Reruns reruns, Recipe recipe, Axis axis) {
    int size = recipe.sizes().get(axis);
    var failing = new ArrayList<>(List.of(size));
    var passing = new ArrayList<Integer>();
    for (int probe : probes(reruns.domain.space(recipe.computes()), axis, size)) {
      reruns
          .explore(recipe.with(recipe.sizes().with(axis, probe)))
          .filter(attempt -> attempt.failed() || attempt.passed())
          .ifPresent(attempt -> (attempt.failed() ? failing : passing).add(probe));
    }
    ToLongFunction<Rule> misses = rule -> passing.stream().filter(rule.holds::test).count();
    int probed = failing.size() + passing.size();
    return rules(axis, size, recipe.computes().format().group()).stream()
        // Sampled blocks miss a fault now and then, which a periodic rule would mistake for a
        // pattern.
        .limit(recipe.setup().isSampled() ? 1 : Long.MAX_VALUE)
        .filter(rule -> failing.stream().allMatch(rule.holds::test))
        .filter(rule -> failing.size() >= rule.witnesses)
        .min(Comparator.comparingLong(misses))
        .filter(
            rule ->
                probed > 8
                    && misses.applyAsLong(rule) < passing.size()
                    && misses.applyAsLong(rule) <= probed / 12)
        .map(Rule::text);
  }

  private static Set<Integer> probes(ShapeSpace space, Axis axis, int size) {
    var probes = new LinkedHashSet<Integer>();
    for (int steps = 1; steps <= 4; steps++) {
      probes.add(space.step(axis, size, -steps));
      probes.add(space.step(axis, size, steps));
      probes.add(space.size(axis, steps - 1));
    }
    int reach = axis == Axis.K ? LARGEST_TILE : Math.max(128, Math.min(size, LARGEST_TILE));
    for (int tile = 2; tile <= reach; tile *= 2) {
      int next = (size / tile + 1) * tile;
      for (int near : new int[] {next, next + tile, next + 1, size + tile, size - tile, next - 1}) {
        probes.add(space.step(axis, near, 0));
      }
    }
    probes.remove(size);
    return probes;
  }

  /** In order of simplicity. */
  private static List<Rule> rules(Axis axis, int size, int group) {
    var threshold = new Rule(axis + " >= " + size, v -> v >= size, 1);
    var rules =
        new ArrayList<>(List.of(threshold, new Rule(axis + " == " + size, v -> v == size, 1)));
    var periodic = new ArrayList<Rule>();
    for (int power = 2; power <= LARGEST_TILE; power *= 2) {
      for (int tile : new int[] {power, power / 2 * 3}) {
        int rest = size % tile;
        periodic.add(new Rule(axis + " % " + tile + " != 0", v -> v % tile != 0));
        periodic.add(new Rule(axis + " % " + tile + " == " + rest, v -> v % tile == rest));
      }
    }
    if (axis == Axis.K && group > 1) {
      periodic.add(
          new Rule("a row has an odd number of groups", v -> Math.ceilDiv(v, group) % 2 == 1));
      periodic.add(
          new Rule("a row has an even number of groups", v -> Math.ceilDiv(v, group) % 2 == 0));
    }
    rules.addAll(periodic);
    periodic.forEach(
        rule ->
            rules.add(
                new Rule(
                    threshold.text + " and " + rule.text, threshold.holds.and(rule.holds), 6)));
    return rules;
  }
}
