package assay.cli.profile;

import assay.reference.device.Estimate;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;

/** How far estimates are from measured times, and whether they rank them alike. */
record TimedScore(List<Point> points) {
  /** Times closer than this count as a tie. */
  private static final double DISTINCT = 1.15;

  /** One call. {@code name} is {@code kernel | KxN | M}. */
  record Point(String name, double measured, Estimate estimate) {
    String kernel() {
      return part(0);
    }

    double error() {
      return estimate.microseconds() / measured - 1;
    }

    /** N and M, and K to the next 128, since the general qmv needs another K than the fast one. */
    String shape() {
      String[] sizes = part(1).split("x", 2);
      return Math.ceilDiv(Integer.parseInt(sizes[0]), 128) + " " + sizes[1] + " " + part(2);
    }

    private String part(int index) {
      return name.split(" \\| ", -1)[index];
    }
  }

  /** Of the pairs whose times are distinct, how many the estimates put in the right order. */
  record Order(int right, int pairs) {
    @Override
    public String toString() {
      return pairs == 0
          ? "none differ by over 15%"
          : String.format(Locale.ROOT, "%d of %d (%.1f%%)", right, pairs, 100.0 * right / pairs);
    }
  }

  /** The relative error that this share of the points stays within. */
  double error(double share) {
    double[] errors = points.stream().mapToDouble(p -> Math.abs(p.error())).sorted().toArray();
    return errors[(int) Math.ceil(share * errors.length) - 1];
  }

  Order order(BiPredicate<Point, Point> comparable) {
    int right = 0;
    int pairs = 0;
    for (Point slow : points) {
      for (Point fast : points) {
        if (slow.measured > DISTINCT * fast.measured
            && (comparable.test(slow, fast) || comparable.test(fast, slow))) {
          pairs++;
          right += slow.estimate.microseconds() > fast.estimate.microseconds() ? 1 : 0;
        }
      }
    }
    return new Order(right, pairs);
  }

  Order order(String kernel, String rival) {
    return order(
        (a, b) ->
            a.kernel().equals(kernel) && b.kernel().equals(rival) && a.shape().equals(b.shape()));
  }

  String text() {
    var text = new StringBuilder();
    Map<String, List<Point>> kernels =
        points.stream()
            .collect(Collectors.groupingBy(Point::kernel, TreeMap::new, Collectors.toList()));
    kernels.forEach((kernel, own) -> text.append(new TimedScore(own).line(kernel)));
    text.append(line("all " + kernels.size()));
    text.append("all pairs: " + order((_, _) -> true) + "\n");
    text.append("pairs of one shape: " + order((a, b) -> a.shape().equals(b.shape())) + "\n");
    for (List<String> pair :
        List.of(
            List.of("dense_gemm [K,N]", "dense_gemv"),
            List.of("dense_gemm [K,N]", "dense_gemm [N,K]"),
            List.of("strided", "dense_gemv"),
            List.of("qmv_fast", "qmv"),
            List.of("nbits4", "dequantize_gemm"))) {
      if (kernels.keySet().containsAll(pair)) {
        text.append(String.join(" against ", pair) + ": " + order(pair.get(0), pair.get(1)) + "\n");
      }
    }
    return text.toString();
  }

  String line(String label) {
    var signed = points.stream().mapToDouble(Point::error).summaryStatistics();
    return String.format(
        Locale.ROOT,
        "%-20s %3d launches  median %4.1f%%  90th percentile %4.1f%%  from %+4.0f%% to %+4.0f%%\n",
        label,
        points.size(),
        100 * error(0.5),
        100 * error(0.9),
        100 * signed.getMin(),
        100 * signed.getMax());
  }
}
