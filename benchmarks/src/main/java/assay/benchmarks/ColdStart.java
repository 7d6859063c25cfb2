package assay.benchmarks;

import assay.reference.Backend;
import assay.reference.BackendOptions;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.PreparedProduct;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Times the first product of a new JVM, from preparing the weights to having the output. */
final class ColdStart {
  private static final int LAUNCHES = 5;

  private ColdStart() {}

  public static void main(String[] args) {
    Work work = Work.of(Work.nbits(4), FloatType.F32, 1, 4096, 4096);
    BackendOptions options = BackendOptions.defaults().withThreads(1);
    long start = System.nanoTime();
    Backend backend =
        args[0].equals("scalar") ? CpuBackend.scalar(options) : new CpuBackend(options);
    try (PreparedProduct prepared =
        args[0].equals("prepared")
            ? backend.prepare(work.product())
            : backend.prepareOnce(work.product(), work.input().workload())) {
      prepared.multiply(work.input());
      System.out.println((double) (System.nanoTime() - start) / 1e6);
    }
  }

  /** The best milliseconds of scalar code, of a one-shot call, and of a prepared one. */
  static double[] measure() throws IOException {
    List<String> ways = List.of("scalar", "once", "prepared");
    double[] best = new double[ways.size()];
    Arrays.fill(best, Double.POSITIVE_INFINITY);
    for (int launch = 0; launch < ways.size() * LAUNCHES; launch++) {
      int i = launch % ways.size();
      var builder =
          new ProcessBuilder(
              Path.of(System.getProperty("java.home"), "bin", "java").toString(),
              "--add-modules=jdk.incubator.vector",
              "-cp",
              System.getProperty("java.class.path"),
              ColdStart.class.getName(),
              ways.get(i));
      try (BufferedReader out =
          builder.redirectError(ProcessBuilder.Redirect.DISCARD).start().inputReader()) {
        best[i] = Math.min(best[i], Double.parseDouble(out.lines().toList().getFirst()));
      }
    }
    return best;
  }
}
