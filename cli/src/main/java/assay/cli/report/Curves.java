package assay.cli.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/** One product's microseconds against M, for each kernel that can compute it and for its peers. */
public final class Curves {
  /** The fastest kernel changes between two neighbouring M, at about {@code rows}. */
  record Crossover(String before, String after, int below, int above, double rows) {}

  final String title;
  final Map<String, NavigableMap<Integer, Double>> paths = new LinkedHashMap<>();
  final NavigableMap<Integer, Double> floor = new TreeMap<>();
  final NavigableMap<Integer, Double> cublas = new TreeMap<>();

  /** The kernel that dispatch picks at each M, and its time. */
  final NavigableMap<Integer, Pick> picks = new TreeMap<>();

  final NavigableMap<Integer, Pick> tunedPicks = new TreeMap<>();

  record Pick(String kernel, double microseconds) {}

  public Curves(String title) {
    this.title = title;
  }

  /** A kernel's first time at an M stands. */
  public void path(String kernel, int rows, double microseconds) {
    paths.computeIfAbsent(kernel, _ -> new TreeMap<>()).putIfAbsent(rows, microseconds);
  }

  public boolean has(String kernel, int rows) {
    return paths.containsKey(kernel) && paths.get(kernel).containsKey(rows);
  }

  public void picked(String kernel, int rows, double microseconds) {
    picks.putIfAbsent(rows, new Pick(kernel, microseconds));
    path(kernel, rows, microseconds);
  }

  public void pickedWhenTuned(String kernel, int rows, double microseconds) {
    tunedPicks.putIfAbsent(rows, new Pick(kernel, microseconds));
    path(kernel, rows, microseconds);
  }

  public void floor(int rows, double microseconds) {
    floor.put(rows, microseconds);
  }

  public void cublas(int rows, double microseconds) {
    cublas.put(rows, microseconds);
  }

  /** Each kernel's microseconds at one M. */
  public Map<String, Double> timesAt(int rows) {
    var times = new LinkedHashMap<String, Double>();
    kernelsAt(rows).forEach(kernel -> times.put(kernel, time(kernel, rows)));
    return times;
  }

  List<String> kernelsAt(int rows) {
    return paths.keySet().stream().filter(kernel -> has(kernel, rows)).toList();
  }

  String fastestAt(int rows) {
    return kernelsAt(rows).stream()
        .min(Comparator.comparingDouble(kernel -> time(kernel, rows)))
        .orElseThrow();
  }

  double time(String kernel, int rows) {
    return Objects.requireNonNull(Objects.requireNonNull(paths.get(kernel)).get(rows));
  }

  /** Where two lines of the chart cross. A kernel that merely ends at some M crosses nothing. */
  List<Crossover> crossovers() {
    var found = new ArrayList<Crossover>();
    List<Integer> rows = List.copyOf(picks.keySet());
    for (int i = 1; i < rows.size(); i++) {
      int below = rows.get(i - 1);
      int above = rows.get(i);
      String before = fastestAt(below);
      String after = fastestAt(above);
      if (!before.equals(after) && has(before, above) && has(after, below)) {
        double lead = Math.log(time(after, below) / time(before, below));
        double lag = Math.log(time(before, above) / time(after, above));
        double at = below * Math.pow((double) above / below, lead / (lead + lag));
        found.add(new Crossover(before, after, below, above, at));
      }
    }
    return found;
  }
}
