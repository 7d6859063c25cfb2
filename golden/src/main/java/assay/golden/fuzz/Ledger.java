package assay.golden.fuzz;

import assay.files.Computes;
import assay.golden.internal.trial.Attempt;
import assay.harness.Outcome;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Accounts for every case of a search: right, refused, abandoned or at fault. */
final class Ledger {
  private static final int MAX_REASONS = 20;

  private final Map<String, Long> refusals = new TreeMap<>();
  private final Map<String, Long> abandoned = new TreeMap<>();
  private final Map<Computes, Long> refusedProducts = new HashMap<>();
  private final Set<Computes> judgedProducts = new HashSet<>();
  private long cases;
  private long right;

  void note(Attempt attempt) {
    cases++;
    Computes computes = attempt.recipe().computes();
    if (attempt.provedRight()) {
      right++;
      judgedProducts.add(computes);
    }
    attempt.outcome().cause().ifPresent(cause -> abandoned.merge(cause.toString(), 1L, Long::sum));
    if (attempt.outcome().result() instanceof Outcome.Refused(String reason)) {

      refusedProducts.merge(computes, 1L, Long::sum);
      boolean listed = refusals.size() < MAX_REASONS || refusals.containsKey(reason);
      refusals.merge(listed ? reason : "other reasons", 1L, Long::sum);
    }
  }

  long cases() {
    return cases;
  }

  long right() {
    return right;
  }

  long refused() {
    return refusals.values().stream().mapToLong(count -> count).sum();
  }

  /** The refused cases of products that the target has been seen to accept. */
  long refusedOfAccepted() {
    return judgedProducts.stream().mapToLong(each -> refusedProducts.getOrDefault(each, 0L)).sum();
  }

  Set<Computes> judgedProducts() {
    return judgedProducts;
  }

  Map<String, Long> refusals() {
    return refusals;
  }

  Map<String, Long> abandoned() {
    return abandoned;
  }

  /** The reason that most cases have. */
  static Optional<String> commonest(Map<String, Long> reasons) {
    return reasons.entrySet().stream().max(Map.Entry.comparingByValue()).map(Map.Entry::getKey);
  }
}
