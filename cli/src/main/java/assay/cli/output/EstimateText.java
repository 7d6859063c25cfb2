package assay.cli.output;

import assay.reference.device.Estimate;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** An {@link Estimate} in words and in JSON. */
public final class EstimateText {
  private static final int LIMITS_SHOWN = 3;

  private EstimateText() {}

  /** As in {@code 12.1 us on NVIDIA H100, limited by dram (alone, in us: dram 10.9, ...)}. */
  public static String of(Estimate estimate) {
    String largest =
        estimate.limits().entrySet().stream()
            .sorted(Map.Entry.<Estimate.Limit, Double>comparingByValue().reversed())
            .limit(LIMITS_SHOWN)
            .map(limit -> limit.getKey() + " " + figure(limit.getValue()))
            .collect(Collectors.joining(", "));
    return "%s us on %s, limited by %s (each alone: %s)"
        .formatted(figure(estimate.microseconds()), estimate.device(), estimate.limit(), largest);
  }

  public static Json json(Estimate estimate) {
    var json = new Json().put("microseconds", Json.rounded(estimate.microseconds()));
    return putLimits(json.put("estimated", true).put("device", estimate.device()), estimate);
  }

  public static Json putLimits(Json json, Estimate estimate) {
    var limits = new Json();
    estimate.limits().forEach((limit, time) -> limits.put(limit.toString(), Json.rounded(time)));
    return json.put("limit", estimate.limit()).put("limits", limits);
  }

  private static String figure(double microseconds) {
    return String.format(Locale.ROOT, "%.1f", microseconds);
  }
}
