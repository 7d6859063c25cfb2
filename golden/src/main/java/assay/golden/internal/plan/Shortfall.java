package assay.golden.internal.plan;

import assay.harness.Outcome;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A part of the floor that no case has covered.
 *
 * @param obstacle what came of the last case for it; nothing if the run ended before its tries did
 */
public record Shortfall(String part, Optional<Outcome.Result> obstacle) {
  private static final int NAMED = 4;

  /** The first few parts, and how many more there are. */
  public static String name(List<Shortfall> all) {
    return all.stream().limit(NAMED).map(Shortfall::part).collect(Collectors.joining("; "))
        + (all.size() > NAMED ? "; and " + (all.size() - NAMED) + " more" : "");
  }
}
