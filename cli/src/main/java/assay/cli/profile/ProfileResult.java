package assay.cli.profile;

import assay.cli.output.EstimateText;
import assay.cli.output.Json;
import assay.cli.output.Text;
import assay.reference.Signature;
import assay.reference.device.Estimate;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.DoubleStream;

/**
 * The microseconds of one call, and of its peers on a GPU.
 *
 * @param checked whether the call's result was held against the oracle
 * @param estimated whether the figures come from a model of a device
 * @param estimate what the simulator's model says about the call
 */
record ProfileResult(
    Signature signature,
    int rows,
    String kernel,
    double microseconds,
    boolean checked,
    boolean estimated,
    Optional<Estimate> estimate,
    OptionalDouble readFloor,
    OptionalDouble cublas) {

  Json json() {
    var json = new Json().putSignature(signature).put("M", rows).put("kernel", kernel);
    json.put("microseconds", Json.rounded(microseconds)).put("estimated", estimated);
    json.put("checked", checked);
    estimate.ifPresent(model -> EstimateText.putLimits(json, model));
    readFloor.ifPresent(time -> json.put("read_floor_microseconds", Json.rounded(time)));
    cublas.ifPresent(time -> json.put("cublas_microseconds", Json.rounded(time)));
    return json;
  }

  String line() {
    String limit = estimate.map(model -> "; limit: " + model.limit()).orElse("");
    String line =
        String.format(
            Locale.ROOT,
            "%-16s M=%-4d %s  %-17s %9.2f us%s",
            Text.shape(signature),
            rows,
            Text.format(signature),
            kernel,
            microseconds,
            estimated ? " (estimated" + limit + ")" : "");
    return line + peer("read floor", readFloor) + peer("cuBLAS", cublas);
  }

  static double geometricMean(DoubleStream values) {
    return Math.exp(values.map(Math::log).average().orElse(Double.NaN));
  }

  private String peer(String name, OptionalDouble time) {
    return time.isEmpty()
        ? ""
        : String.format(
            Locale.ROOT,
            "  %.2f x %s (%.2f us%s)",
            microseconds / time.getAsDouble(),
            name,
            time.getAsDouble(),
            estimated ? ", estimated" : "");
  }
}
