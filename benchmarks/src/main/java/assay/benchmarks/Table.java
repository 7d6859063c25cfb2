package assay.benchmarks;

import static assay.reference.FloatType.BF16;
import static assay.reference.FloatType.F16;
import static assay.reference.FloatType.F32;

import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.CpuBackend;
import assay.reference.FloatType;
import assay.reference.format.DenseFormat;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.SequencedMap;

/** Prints the speed table, from one process that has first used every format and type. */
final class Table {
  private static final int K = 4096;
  private static final List<Integer> WIDTHS = List.of(4096, 12288);
  private static final int VOCABULARY = 151_936;

  /** Makes half a gigabyte of 16-bit weights, far more than a CPU's cache. */
  private static final int UNCACHED_N = 65_536;

  /** Above this a contender is wrong, and its time means nothing. */
  private static final double WORST_ERROR = 0.01;

  private static final Contract EXACT =
      Contract.DEFAULT.withWeights(Contract.WeightPrecision.EXACT);

  private interface Section {
    void print() throws IOException;
  }

  private Table() {}

  public static void main(String[] args) throws IOException {
    var sections = new LinkedHashMap<String, Section>();
    sections.put("peers", Table::peers);
    sections.put("profile", Table::profile);
    sections.put("formats", Table::formats);
    sections.put("dense", Table::dense);
    sections.put("oracle", Table::oracle);
    sections.put("threads", Table::threads);
    sections.put("scaling", Table::scaling);
    sections.put("cold", Table::cold);
    if (!sections.keySet().containsAll(List.of(args))) {
      throw new BadInputException("the sections are " + sections.keySet());
    }
    System.out.println(
        new CpuBackend().description() + "; best of " + Race.ROUNDS + " interleaved rounds\n");
    useEverything();
    System.out.println("| work | Assay, ms | against | ms | result |\n|---|---|---|---|---|");
    for (var section : sections.entrySet()) {
      if (args.length == 0 || List.of(args).contains(section.getKey())) {
        section.getValue().print();
      }
    }
  }

  /** The JIT's profiles are then as mixed as in a long-running program. */
  private static void useEverything() {
    for (Format format : Format.all()) {
      for (FloatType type : FloatType.values()) {
        Work one = Work.of(format, type, 1, 512, 128);
        for (Work work : List.of(one, Work.withRows(one.product(), 5))) {
          checked(work.assay(1)).close();
          checked(work.assayInt8()).close();
          work.oracle(Contract.DEFAULT).run();
          work.oracle(EXACT).run();
        }
      }
    }
  }

  private static Contender.Multiplier checked(Contender.Multiplier contender) {
    double error = contender.error();
    if (Double.isNaN(error) || error > WORST_ERROR) {
      throw new IllegalStateException(contender + " errs by " + error);
    }
    return contender;
  }

  private static void peers() {
    for (int n : WIDTHS) {
      for (int m : List.of(1, 8)) {
        Work work = Work.of(Work.nbits(4), F32, m, K, n);
        var all = new LinkedHashMap<String, Contender.Multiplier>();
        all.put("Assay", work.assay(1));
        all.put("ONNX Runtime, fp32", new OnnxRuntimePeer(work, OnnxRuntimePeer.FP32));
        if (m == 1) {
          all.put("Jlama", new JlamaPeer(work));
        }
        compare("4-bit, M=" + m + ", N=" + n, all);
        var int8 = new LinkedHashMap<String, Contender.Multiplier>();
        int8.put("Assay", work.assayInt8());
        int8.put("ONNX Runtime, int8 x", new OnnxRuntimePeer(work, OnnxRuntimePeer.INT8));
        compare("4-bit, int8 x, M=" + m + ", N=" + n, int8);
      }
    }
  }

  private static void profile() throws IOException {
    for (String activations : List.of("exact", "int8")) {
      boolean exact = activations.equals("exact");
      for (int m : List.of(1, 8)) {
        double ours = CommandLine.profile(m, K, K, activations);
        Work work = Work.of(Work.nbits(4), F32, m, K, K);
        double theirs =
            Race.typical(
                checked(
                    new OnnxRuntimePeer(
                        work, exact ? OnnxRuntimePeer.FP32 : OnnxRuntimePeer.INT8)));
        row(
            format("assay profile case, 4-bit, %s x, M=%s, N=%s, medians", activations, m, K),
            ours,
            "ONNX Runtime, " + (exact ? "fp32" : "int8 x"),
            theirs,
            format("%.2f times faster", theirs / ours));
      }
    }
  }

  private static void compare(String work, SequencedMap<String, Contender.Multiplier> all) {
    List<String> names = List.copyOf(all.keySet());
    double[] errors = all.values().stream().mapToDouble(c -> checked(c).error()).toArray();
    double[] times = Race.run(List.copyOf(all.values()));
    for (int i = 1; i < times.length; i++) {
      String result =
          format(
              "%.2f times faster; error %.0e against %.0e",
              times[i] / times[0], errors[0], errors[i]);
      row(work, times[0], names.get(i), times[i], result);
    }
  }

  /** Each meets the 4-bit product alone, since all of them together would fit no cache. */
  private static void formats() {
    Work four = Work.of(Work.nbits(4), F32, 1, K, K);
    for (Format format : Format.all().stream().filter(Format::isQuantized).toList()) {
      Contender other = checked(Work.of(format, F32, 1, K, K).assay(1));
      double[] times = Race.runWarm(List.of(four.assay(1), other));
      String result = format("%.2f times its time", times[1] / times[0]);
      row(format + ", M=1, N=" + K, times[1], "our 4-bit", times[0], result);
    }
  }

  private static void dense() {
    Work router = Work.of(new DenseFormat(F16, Layout.KN), F16, 1, 2048, 256);
    var pair = new LinkedHashMap<String, Contender.Multiplier>();
    pair.put("Assay", router.assay(1));
    pair.put("ONNX Runtime", new OnnxRuntimePeer(router, OnnxRuntimePeer.FP32));
    compare("dense f16, [1,2048] x [2048,256]", pair);

    long bytes = F16.dtype().bytes((long) K * UNCACHED_N);
    for (FloatType type : List.of(F16, BF16)) {
      Contender ours =
          checked(Work.of(new DenseFormat(type, Layout.NK), type, 1, K, UNCACHED_N).assay(1));
      double[] times = Race.run(List.of(ours, new ReadBandwidth(bytes)));
      String result =
          format("%.0f%% of %.1f GB/s", 100 * times[1] / times[0], (double) bytes / times[1] / 1e6);
      row(
          "dense " + type + ", M=1, N=" + UNCACHED_N,
          times[0],
          "reading the bytes",
          times[1],
          result);
    }
  }

  private static void oracle() throws IOException {
    for (int n : WIDTHS) {
      Work work = Work.of(Work.nbits(4), F32, 1, K, n);
      Work half = Work.of(Work.nbits(4), F16, 1, K, n);
      List<String> kinds = List.of("f32", "f16, exact weights", "f16, rounded weights");
      double[] times =
          Race.run(
              List.of(
                  new NumpyPeer(work),
                  work.oracle(Contract.DEFAULT),
                  half.oracle(EXACT),
                  half.oracle(Contract.DEFAULT)));
      for (int i = 1; i < times.length; i++) {
        String name = "oracle with its bound, 4-bit, " + kinds.get(i - 1) + ", M=1, N=" + n;
        row(name, times[i], "NumPy", times[0], format("%.1f times faster", times[0] / times[i]));
      }
    }
  }

  private static void threads() {
    for (Work work :
        List.of(
            Work.of(Work.nbits(4), F32, 8, K, 12288),
            Work.of(Work.nbits(4), F32, 1, K, K),
            Work.of(Work.nbits(4), F32, 1, 2048, 256))) {
      double[] times = Race.run(List.of(checked(work.assay(2)), work.assay(1)));
      String name =
          format(
              "two threads, 4-bit, M=%s, K=%s, N=%s",
              work.input().rows(), work.product().k(), work.product().n());
      row(name, times[0], "one thread", times[1], format("%.2f times faster", times[1] / times[0]));
    }
  }

  private static void scaling() {
    List<Integer> widths = List.of(4096, 12288, VOCABULARY / 4, VOCABULARY);
    double[] times =
        Race.run(
            widths.stream()
                .map(n -> checked(Work.of(Work.nbits(4), F32, 1, K, n).assay(1)))
                .toList());
    for (int i = 1; i < times.length; i++) {
      double perWeight = times[i] / widths.get(i) / (times[0] / widths.getFirst());
      row(
          "4-bit, M=1, N=" + widths.get(i),
          times[i],
          "N=4096",
          times[0],
          format("%.2f times its time per weight", perWeight));
    }
  }

  private static void cold() throws IOException {
    double[] times = ColdStart.measure();
    for (int i = 1; i < times.length; i++) {
      String name =
          "first product in a new JVM, 4-bit, N=4096, " + (i == 1 ? "one-shot" : "prepared");
      row(
          name,
          times[i],
          "scalar code",
          times[0],
          format("%.2f times its time", times[i] / times[0]));
    }
  }

  private static void row(String work, double ours, String peer, double theirs, String result) {
    System.out.println(format("| %s | %.3g | %s | %.3g | %s |", work, ours, peer, theirs, result));
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
