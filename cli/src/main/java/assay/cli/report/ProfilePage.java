package assay.cli.report;

import static assay.cli.report.Html.Tag.DIV;
import static assay.cli.report.Html.Tag.FIGURE;
import static assay.cli.report.Html.Tag.H2;
import static assay.cli.report.Html.Tag.H3;
import static assay.cli.report.Html.Tag.P;
import static assay.cli.report.Html.all;
import static assay.cli.report.Html.text;

import assay.golden.Verdict;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * Time against M for each product and path, with the crossover, the floor and cuBLAS.
 *
 * @param checked whether every call's result was held against the oracle
 * @param estimated whether the times come from a model of the device
 * @param remarks why a path is missing
 */
public record ProfilePage(
    String command,
    String device,
    boolean checked,
    boolean estimated,
    List<Curves> products,
    List<String> remarks) {
  private static final int CHARTS_OPEN = 16;

  private static final int SPEEDUPS_SHOWN = 6;

  private record Speedup(Curves product, int rows, Curves.Pick builtIn, Curves.Pick tuned) {
    double ratio() {
      return builtIn.microseconds() / tuned.microseconds();
    }
  }

  public Page page() {
    List<String> kernels =
        products.stream().flatMap(each -> each.paths.keySet().stream()).distinct().toList();
    List<Html> charts = products.stream().map(each -> product(each, kernels)).toList();
    int open = Math.min(charts.size(), CHARTS_OPEN);
    List<Speedup> speedups = speedups();
    return new Page(
        command,
        Verdict.PASS,
        headline(speedups),
        Parts.facts(
            Parts.fact("Backend", Wording.name(device)),
            Parts.fact("Times", estimated ? "Estimated by a model, not measured" : "Measured"),
            Parts.fact(
                "Results",
                checked
                    ? "Each call was checked before it was timed"
                    : "Large calls were estimated and not checked; assay verify checks any")),
        Parts.note(peers()),
        all(remarks.stream().distinct().map(remark -> Parts.note(Wording.name(remark)))),
        speedups.isEmpty() ? Html.NOTHING : tuning(speedups),
        H2.of(products.getFirst().picks.size() == 1 ? "Time of each path" : "Time against M"),
        DIV.of(all(charts.subList(0, open))).as("pair"),
        open == charts.size()
            ? Html.NOTHING
            : Parts.folded(
                Wording.count(charts.size() - open, "more product"),
                DIV.of(all(charts.subList(open, charts.size()))).as("pair")));
  }

  private String unit() {
    return estimated ? "estimated µs" : "µs";
  }

  private String headline(List<Speedup> speedups) {
    String caveat = estimated ? " (estimated)" : "";
    if (!speedups.isEmpty()) {
      double mean =
          Math.exp(
              speedups.stream()
                  .mapToDouble(each -> Math.log(each.ratio()))
                  .average()
                  .orElseThrow());
      return "Tuning gives a mean speedup of " + ratio(mean) + caveat;
    }
    Curves first = products.getFirst();
    if (products.size() == 1 && first.picks.size() == 1) {
      Curves.Pick pick = first.picks.firstEntry().getValue();
      return Wording.name(pick.kernel()) + " takes " + Wording.time(pick.microseconds()) + caveat;
    }
    return "Times of %s at %s of M%s"
        .formatted(
            Wording.count(products.size(), "product"),
            Wording.count(first.picks.size(), "value"),
            caveat);
  }

  private String peers() {
    boolean floor = products.stream().anyMatch(each -> !each.floor.isEmpty());
    boolean cublas = products.stream().anyMatch(each -> !each.cublas.isEmpty());
    return (floor
            ? "The read floor is a kernel that only reads the weights. "
            : "There is no read floor on this backend. ")
        + (cublas
            ? "cuBLAS multiplies dense weights of the same shape."
            : "There is no cuBLAS time: it needs a GPU with that library, and a single matrix.");
  }

  private List<Speedup> speedups() {
    return products.stream()
        .flatMap(
            each ->
                each.tunedPicks.entrySet().stream()
                    .map(
                        tuned ->
                            new Speedup(
                                each,
                                tuned.getKey(),
                                Objects.requireNonNull(each.picks.get(tuned.getKey())),
                                tuned.getValue())))
        .sorted(Comparator.comparingDouble(each -> -Math.abs(Math.log(each.ratio()))))
        .toList();
  }

  private Html tuning(List<Speedup> speedups) {
    return all(
        H2.of("Built-in against tuned dispatch, largest change first"),
        Parts.note(
            "A speedup below 1 is a slowdown; the least is "
                + ratio(speedups.stream().mapToDouble(Speedup::ratio).min().orElseThrow())
                + ". The mean is geometric."),
        new Table<Speedup>()
            .heading("Product", each -> text(each.product.title))
            .figure("M", each -> Integer.toString(each.rows))
            .column("Built-in", each -> describe(each.builtIn))
            .column("Tuned", each -> describe(each.tuned))
            .figure("Speedup", each -> ratio(each.ratio()))
            .of(speedups, SPEEDUPS_SHOWN));
  }

  private static Html describe(Curves.Pick pick) {
    return all(Parts.name(pick.kernel()), text(" " + Wording.time(pick.microseconds())));
  }

  private Html product(Curves curves, List<String> kernels) {
    return FIGURE.of(
        H3.of(curves.title),
        new TimeChart(curves, kernels, unit()).draw(),
        P.of(comparison(curves)),
        curves.picks.size() == 1
            ? Html.NOTHING
            : Parts.folded("The figures, in " + unit(), figures(curves)));
  }

  private static String comparison(Curves curves) {
    List<Curves.Crossover> crossovers = curves.crossovers();
    if (!crossovers.isEmpty()) {
      return crossovers.stream()
          .map(
              each ->
                  "Crossover between M = %s and %s, near %s by interpolation: %s is faster below, and %s above."
                      .formatted(
                          each.below(),
                          each.above(),
                          Math.round(each.rows()),
                          each.before(),
                          each.after()))
          .collect(Collectors.joining(" "));
    }
    List<String> winners =
        curves.picks.keySet().stream()
            .filter(rows -> curves.kernelsAt(rows).size() > 1)
            .map(curves::fastestAt)
            .distinct()
            .toList();
    if (curves.picks.size() == 1) {
      String picked = curves.picks.firstEntry().getValue().kernel();
      String others =
          winners.contains(picked)
              ? ", the fastest path."
              : ", but " + String.join("", winners) + " is faster.";
      return "Dispatch picks "
          + picked
          + (winners.isEmpty() ? ", the only path at this M." : others);
    }
    return winners.isEmpty()
        ? "No crossover: there is only one path at each M."
        : "No crossover among these M. Where there is a choice, the fastest is "
            + String.join(", then ", winners)
            + ".";
  }

  private static Html figures(Curves curves) {
    var table = new Table<Integer>().figure("M", String::valueOf);
    var columns = new LinkedHashMap<String, Map<Integer, Double>>(curves.paths);
    columns.put(TimeChart.CUBLAS, curves.cublas);
    columns.put(TimeChart.FLOOR, curves.floor);
    columns.values().removeIf(Map::isEmpty);
    columns.forEach(
        (name, times) ->
            table.figure(
                Wording.name(name),
                rows -> times.containsKey(rows) ? Wording.rounded(times.get(rows)) : ""));
    return table.of(List.copyOf(curves.picks.keySet()), curves.picks.size());
  }

  private static String ratio(double value) {
    return String.format(Locale.ROOT, "%.2f×", value);
  }
}
