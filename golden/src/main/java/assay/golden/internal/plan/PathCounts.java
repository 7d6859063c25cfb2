package assay.golden.internal.plan;

import assay.golden.internal.trial.Recipe;
import assay.harness.Dice;
import java.util.BitSet;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** How many cases have reached each path, and one such case for each. */
final class PathCounts {
  private static final class Seen {
    long hits;
    Recipe example;
    long work;

    Seen(Recipe example, long work) {
      this.example = example;
      this.work = work;
    }
  }

  private final Map<Integer, Seen> seen = new TreeMap<>();

  void add(Recipe recipe, BitSet paths, long work) {
    paths.stream()
        .forEach(
            path -> {
              Seen entry = seen.computeIfAbsent(path, _ -> new Seen(recipe, work));
              entry.hits++;
              // Examples move on, so that mutations do not circle one case, but stay cheap.
              if (work < 2 * entry.work) {
                entry.example = recipe;
                entry.work = Math.min(entry.work, work);
              }
            });
  }

  /** A case of at most {@code work}, the likelier the rarer its path. */
  Optional<Recipe> rare(Dice dice, double work) {
    // The instructions of one stretch of code share their count, and must not vote once each.
    var byHits = new TreeMap<Long, Recipe>();
    seen.values().stream()
        .filter(entry -> (double) entry.work <= work)
        .forEach(entry -> byHits.putIfAbsent(entry.hits, entry.example));
    double total = 0;
    Recipe chosen = null;
    for (Map.Entry<Long, Recipe> entry : byHits.entrySet()) {
      double weight = 1.0 / (double) (entry.getKey() + 4);
      total += weight;
      if (dice.fraction() * total < weight) {
        chosen = entry.getValue();
      }
    }
    return Optional.ofNullable(chosen);
  }
}
