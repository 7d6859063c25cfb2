package assay.golden.internal.shrink;

import assay.golden.internal.generate.Values;
import assay.golden.internal.generate.Values.ActivationStyle;
import assay.golden.internal.generate.Values.Level;
import assay.golden.internal.oracle.Outputs;
import assay.golden.internal.trial.Mismatch;
import assay.golden.internal.trial.Recipe;
import assay.golden.internal.trial.Trial;
import assay.harness.Axis;
import assay.harness.Dice;
import assay.harness.Sizes;
import assay.reference.ActivationPrecision;
import assay.reference.ActivationPrecision.Kind;
import assay.reference.ActivationPrecision.Scales;
import assay.reference.Contract;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Names the quantizer that a kernel applies to x. Its bound would cover many a fault, so it is
 * named only if doing what it does to x accounts for nearly all of the errors in fresh cases.
 */
final class QuantizerHint {
  private static final List<Integer> GROUPS =
      List.of(ActivationPrecision.WHOLE_ROW, 256, 128, 64, 32, 16);

  /** Tells the largest of the groups from a whole row. */
  private static final int TERMS = 512;

  private static final int RUNS = 16;
  private static final int CONVINCING = 3;

  /** The share of the errors' squares that may stay unexplained, in the mean over the cases. */
  private static final double UNEXPLAINED = 0.1;

  private record Fit(ActivationPrecision precision, double unexplained) {}

  private final Reruns reruns;
  private final Recipe recipe;
  private final Contract contract;
  private final List<Mismatch> failures = new ArrayList<>();

  QuantizerHint(Reruns reruns, Recipe failing) {
    this.reruns = reruns;
    contract = failing.computes().contract();
    Sizes wanted = failing.sizes().with(Axis.K, TERMS).with(Axis.N, 8).with(Axis.M, 2);
    recipe = failing.with(reruns.domain.space(failing.computes()).construct(wanted, new Dice(0)));
  }

  /** If none of these covers a failure, no quantizer is worth looking for. */
  static Stream<ActivationPrecision> widest() {
    return Stream.of(Kind.INT8, Kind.E4M3)
        .flatMap(
            kind ->
                Stream.of(Scales.F16, Scales.E8M0)
                    .map(
                        scales ->
                            new ActivationPrecision(kind, ActivationPrecision.WHOLE_ROW, scales)));
  }

  Optional<String> find() {
    for (int number = 0; number < RUNS && failures.size() >= number / 4; number++) {
      Values values = Values.plain(number).with(ActivationStyle.GAUSSIAN);
      failure(values).ifPresent(failures::add);
    }
    if (failures.size() < CONVINCING) {
      return Optional.empty();
    }
    var fits = new ArrayList<Fit>();
    for (Kind kind : List.of(Kind.INT8, Kind.E4M3)) {
      for (int group : GROUPS) {
        for (Scales scales : Scales.values()) {
          fits.add(fit(new ActivationPrecision(kind, group, scales)));
        }
      }
    }
    fits.removeIf(fit -> !(fit.unexplained < UNEXPLAINED));
    // A 16-bit output hides how a scale is rounded, until the scale underflows.
    for (int number = 0; number < RUNS / 2 && !fits.isEmpty(); number++) {
      failure(Values.plain(number).with(ActivationStyle.FEW).with(Level.SMALL_ACTIVATIONS))
          .ifPresent(failures::add);
    }
    return fits.stream()
        .sorted(Comparator.comparingDouble(Fit::unexplained))
        .map(fit -> contract.withActivations(fit.precision))
        .filter(looser -> PrecisionHint.covers(failures, looser))
        .findFirst()
        .map(QuantizerHint::describe);
  }

  private Optional<Mismatch> failure(Values values) {
    return reruns.run(recipe.with(values)).flatMap(attempt -> attempt.ruling().mismatch());
  }

  private Fit fit(ActivationPrecision precision) {
    double sum = 0;
    for (Mismatch failure : failures) {
      Trial trial = failure.trial();
      sum +=
          Outputs.unexplained(
              trial.product(),
              Trial.contractAt(contract.withActivations(precision), trial.sizes()),
              trial.calls().get(failure.call()),
              failure.y(),
              failure.wrong().stream().toArray());
    }
    return new Fit(precision, sum / failures.size());
  }

  /** An integer cannot carry a NaN, and a conversion to E4M3 may saturate an Inf. */
  private static String describe(Contract looser) {
    String keys =
        looser.withNonFinite(Contract.NonFinite.ANY).toFields().entrySet().stream()
            .filter(
                field ->
                    field.getKey().startsWith("activation") || field.getKey().equals("non_finite"))
            .map(field -> "\"" + field.getKey() + "\": " + asJson(field.getValue()))
            .collect(Collectors.joining(", "));
    return "x looks quantized to %s, which %s would allow"
        .formatted(looser.activations().kind(), keys);
  }

  private static String asJson(String value) {
    return value.matches("\\d+") ? value : '"' + value + '"';
  }
}
