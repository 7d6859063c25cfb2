package assay.golden.fuzz;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.internal.plan.Floor;
import assay.golden.internal.plan.Shortfall;
import assay.harness.Outcome;
import assay.harness.Target;
import assay.harness.Traits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Why a run that found no fault has not earned a pass. Each says what would settle it. */
record Objections(Target target, Claim claim, Ledger ledger, Floor floor) {
  /** A pass needs one case judged in this many. */
  private static final int CASES_PER_JUDGED = 10;

  private static final String NARROW =
      "if it is not meant to support that, narrow its claim ('computes', 'requires' and 'limits', or --format, --dtype, --requires and --max-k)";

  /** What stands against a pass of the cases that ran, however few were asked for. */
  Optional<String> toTheCases() {
    String refusal = Ledger.commonest(ledger.refusals()).orElse("");
    if (ledger.refused() > 0
        && (ledger.right() == 0 || target.traits().pledge() == Traits.Pledge.EVERY_CASE)) {
      return Optional.of(refusal);
    }
    long refused =
        target.traits().pledge() == Traits.Pledge.EVERY_KERNEL
            ? ledger.refusedOfAccepted()
            : ledger.refused();
    if (ledger.right() * (CASES_PER_JUDGED - 1) < refused) {
      return Optional.of(
          "only %s of the cases could be judged, and %s were refused (%s); %s"
              .formatted(ledger.right(), ledger.refused(), refusal, NARROW));
    }
    long abandoned = ledger.abandoned().values().stream().mapToLong(count -> count).sum();
    if (ledger.right() * (CASES_PER_JUDGED - 1) < abandoned && !floor.shortfalls().isEmpty()) {
      return Optional.of(
          "only %s of the cases could be judged, and %s were abandoned (%s)"
              .formatted(
                  ledger.right(), abandoned, Ledger.commonest(ledger.abandoned()).orElseThrow()));
    }
    return ledger.right() == 0
        ? Optional.of("no case ran to its end; give the run more --seconds")
        : Optional.empty();
  }

  /** What stands against a pass of the claim. */
  Optional<String> toTheClaim() {
    List<Shortfall> shortfalls = floor.shortfalls();
    if (shortfalls.isEmpty()) {
      return refusedByName(each -> each.format().id())
          .or(() -> refusedByName(each -> each.type().toString()));
    }
    var byRemedy = new LinkedHashMap<String, List<Shortfall>>();
    shortfalls.forEach(
        each -> byRemedy.computeIfAbsent(remedy(each), _ -> new ArrayList<>()).add(each));
    var sentences = new StringJoiner(". ");
    byRemedy.forEach(
        (remedy, parts) ->
            sentences.add("no case was judged for " + Shortfall.name(parts) + ": " + remedy));
    return Optional.of(sentences.toString());
  }

  /** A backend may refuse formats and types, but not one that the user has picked out. */
  private Optional<String> refusedByName(Function<Computes, String> name) {
    Function<Collection<Computes>, Set<String>> names =
        products -> products.stream().map(name).collect(Collectors.toCollection(TreeSet::new));
    Set<String> asked = names.apply(claim.computes());
    if (target.traits().pledge() != Traits.Pledge.EVERY_KERNEL
        || asked.equals(names.apply(target.claim().computes()))) {
      return Optional.empty();
    }
    asked.removeAll(names.apply(ledger.judgedProducts()));
    return asked.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "no case was judged for "
                + String.join(", ", asked)
                + ", which the backend refuses; leave that out");
  }

  private static String remedy(Shortfall shortfall) {
    return switch (shortfall.obstacle().orElse(null)) {
      case null -> "the time ran out; give the run more --seconds";
      case Outcome.Refused(String reason) -> "refused (" + reason + "); " + NARROW;
      case Outcome.Abandoned abandoned when abandoned.cause() == Outcome.Cause.TOO_SLOW ->
          "no reply came in time; raise --timeout, or lower --max-k and --max-n";
      case Outcome.Abandoned abandoned ->
          abandoned.cause() + "; lower --max-k and --max-n to test the rest";
      default ->
          "no values give it outputs that tell right from wrong; declare a 'depth' or wider sums";
    };
  }
}
