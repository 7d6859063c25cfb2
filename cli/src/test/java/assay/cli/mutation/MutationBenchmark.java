package assay.cli.mutation;

import assay.cli.FuzzRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Sets the fuzzer and the ordinary test on mutants of the zoo's sound kernels. */
@Command(name = "mutation-benchmark", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class MutationBenchmark implements Callable<Integer> {
  private static final Path ZOO = Path.of(System.getProperty("assay.root", "."), "zoo");
  private static final Path SOUND = ZOO.resolve("sound");
  private static final Path LABELS = ZOO.resolve("surviving-mutants.tsv");
  private static final Path OUT = Path.of("target/mutants");

  /** The labels hold for the mutants that these give, so a new kernel in the zoo does not join. */
  private static final String LABELLED =
      """
      affine3 affine4 affine5 cached-bf16 cub-f32 factored-nbits half2-sums mma-bf16 mma-f16 mxfp4
      mxfp4-flushed mxfp8 nbits2-packed nbits4-float nbits4-packed nbits4-symmetric nvfp4
      pipeline-f16 repacked split-atomics split-launches split-tickets staged-kn tree-f16 tree-f32
      vector-bf16 wmma-nbits
      """;

  @Option(names = "--kernels", split = ",", description = "Each has one product and no pitches.")
  List<String> names = List.of(LABELLED.split("\\s+"));

  @Option(names = "--mutants", description = "How many to draw.")
  int count = 500;

  @Option(names = "--seed", description = "Decides the mutants and the fuzzer's cases.")
  long seed = 1;

  @Option(names = "--cases", description = "The fuzzer's budget for each mutant.")
  int cases = 300;

  @Option(names = "--only", split = ",", description = "Run just the mutants with these numbers.")
  List<Integer> only = List.of();

  @Option(names = "--resume", description = "Keep the verdicts that an earlier run saved.")
  boolean resume;

  private record Result(boolean fuzzer, boolean allclose, boolean equivalent, boolean labelled) {}

  private final Map<String, Allclose> baselines = new HashMap<>();

  public static void main(String[] args) {
    System.exit(new CommandLine(new MutationBenchmark()).execute(args));
  }

  @Override
  public Integer call() throws IOException {
    SequencedMap<String, List<String>> kernels = kernels();
    Map<String, String> labels = labels();
    List<Mutant> mutants = Mutator.draw(kernels, count, seed);
    var results = new ArrayList<Result>();
    System.out.println("number\texit\tkind\tcases\tallclose\tlabel\tkernel\tline\tbefore\tafter");
    for (int i = 0; i < count; i++) {
      if (only.isEmpty() || only.contains(i)) {
        Mutant mutant = mutants.get(i);
        Path folder =
            write(
                OUT.resolve("" + i), mutant.kernel(), mutant.applyTo(kernels.get(mutant.kernel())));
        results.add(judge(mutant, folder, labels.getOrDefault(mutant.key(), "-")));
      }
    }
    List<Result> real = results.stream().filter(result -> !result.equivalent).toList();
    summarize("mutants of " + kernels.size() + " kernels", results);
    summarize("not labelled equivalent", real);
    long unexamined = count(results, result -> !result.fuzzer && !result.labelled);
    long disputed = count(results, result -> result.equivalent && result.fuzzer);
    System.out.printf(
        "%d survivors have no label; %d caught mutants are labelled equivalent%n",
        unexamined, disputed);
    return disputed == 0 && count(real, Result::fuzzer) >= 0.95 * real.size() ? 0 : 1;
  }

  SequencedMap<String, List<String>> kernels() throws IOException {
    var kernels = new TreeMap<String, List<String>>();
    for (String name : names) {
      Path folder = SOUND.resolve(name);
      baselines.put(name, new Allclose(folder));
      if (!baselines.get(name).passes(folder)) {
        throw new IllegalArgumentException("allclose rejects the sound kernel " + name);
      }
      kernels.put(name, Files.readAllLines(folder.resolve("kernel.ptx")));
    }
    return kernels;
  }

  /** A line holds a mutant's key, its label and the reason. */
  static Map<String, String> labels() throws IOException {
    var labels = new HashMap<String, String>();
    for (String line : Files.readAllLines(LABELS)) {
      if (!line.startsWith("#")) {
        List<String> fields = List.of(line.split("\t", -1));
        labels.put(String.join("\t", fields.subList(0, 4)), fields.get(4));
      }
    }
    return labels;
  }

  private static Path write(Path folder, String kernel, List<String> ptx) throws IOException {
    Files.createDirectories(folder);
    Files.write(folder.resolve("kernel.ptx"), ptx);
    Files.write(
        folder.resolve("kernel.json"), Files.readAllBytes(SOUND.resolve(kernel, "kernel.json")));
    return folder;
  }

  private Result judge(Mutant mutant, Path folder, String label) throws IOException {
    Path saved = folder.resolve("verdicts");
    String key = seed + "\t" + cases + "\t" + mutant.key();
    if (!resume || !Files.exists(saved) || !Files.readAllLines(saved).getFirst().equals(key)) {
      FuzzRun run = FuzzRun.of(folder, seed, cases, folder, 1);
      System.err.print(run.err());
      String kind = run.report().path("failure").path("kind").asString("-");
      String allclose = baselines.get(mutant.kernel()).passes(folder) ? "pass" : "fail";
      String verdicts =
          "%d\t%s\t%s\t%s".formatted(run.exit(), kind, run.report().path("cases"), allclose);
      Files.write(saved, List.of(key, verdicts));
    }
    String verdicts = Files.readAllLines(saved).getLast();
    System.out.println(
        String.join("\t", folder.getFileName().toString(), verdicts, label, mutant.key()));
    // Only a fault counts as a catch: a refusal or a bug in Assay does not.
    return new Result(
        verdicts.startsWith("1\t"),
        verdicts.endsWith("fail"),
        label.equals("equivalent"),
        !label.equals("-"));
  }

  private static void summarize(String what, List<Result> results) {
    long fuzzer = count(results, Result::fuzzer);
    long allclose = count(results, Result::allclose);
    System.out.printf(
        "%d %s: the fuzzer catches %d (%.1f%%), allclose %d (%.1f%%)%n",
        results.size(),
        what,
        fuzzer,
        100.0 * fuzzer / results.size(),
        allclose,
        100.0 * allclose / results.size());
  }

  private static long count(List<Result> results, Predicate<Result> test) {
    return results.stream().filter(test).count();
  }
}
