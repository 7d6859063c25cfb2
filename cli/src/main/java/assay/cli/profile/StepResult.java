package assay.cli.profile;

import assay.cli.output.Json;
import assay.cli.output.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;

/**
 * The microseconds of all of a step's products, and of their peers.
 *
 * @param kernels how many of the products each kernel takes
 * @param checked whether a product of each kind was held against the oracle
 * @param readFloor the sum of the products' read floors
 * @param oneRead a single kernel that reads all their weights
 * @param withoutPrepack the step where no dense weights get a transposed copy, if some do
 */
record StepResult(
    int rows,
    Map<String, Integer> kernels,
    double microseconds,
    boolean checked,
    boolean estimated,
    OptionalDouble readFloor,
    OptionalDouble oneRead,
    OptionalDouble cublas,
    OptionalDouble withoutPrepack) {

  private static final String LEFT_OUT = "attention, norms and all else that is not a product";

  StepResult withoutPrepack(double time) {
    return new StepResult(
        rows,
        kernels,
        microseconds,
        checked,
        estimated,
        readFloor,
        oneRead,
        cublas,
        OptionalDouble.of(time));
  }

  Json json() {
    var counts = new Json();
    kernels.forEach(counts::put);
    var json = new Json().put("M", rows).put("products", products()).put("kernels", counts);
    json.put("microseconds", Json.rounded(microseconds));
    json.put("tokens_per_second", Json.rounded(tokensPerSecond(microseconds)));
    json.put("estimated", estimated).put("checked", checked).put("left_out", LEFT_OUT);
    readFloor.ifPresent(time -> json.put("read_floor_microseconds", Json.rounded(time)));
    oneRead.ifPresent(time -> json.put("one_read_microseconds", Json.rounded(time)));
    cublas.ifPresent(time -> json.put("cublas_microseconds", Json.rounded(time)));
    withoutPrepack.ifPresent(time -> json.put("no_prepack_microseconds", Json.rounded(time)));
    return json;
  }

  List<String> lines() {
    var lines = new ArrayList<String>();
    lines.add(line(Text.count(products(), "product") + " at M=" + rows, microseconds));
    withoutPrepack.ifPresent(time -> lines.add(line("without the prepacked GEMV", time)));
    cublas.ifPresent(time -> lines.add(line("cuBLAS, with dense weights", time)));
    readFloor.ifPresent(time -> lines.add(line("read floor, a launch for each", time)));
    oneRead.ifPresent(time -> lines.add(line("read floor, one launch for all", time)));
    lines.add("left out: " + LEFT_OUT);
    return lines;
  }

  private String line(String what, double time) {
    return String.format(
        Locale.ROOT,
        "%-32s %11.1f us %9.1f tokens/s%s",
        what,
        time,
        tokensPerSecond(time),
        estimated ? " (estimated)" : "");
  }

  private int products() {
    return kernels.values().stream().mapToInt(Integer::intValue).sum();
  }

  /** Each row of x is a token. */
  private double tokensPerSecond(double time) {
    return rows * 1e6 / time;
  }
}
