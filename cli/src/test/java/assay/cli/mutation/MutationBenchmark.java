package assay.cli.mutation;

import assay.cli.FuzzRun;
import assay.harness.spec.BufferRule;
import assay.harness.spec.Description;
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
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Sets the fuzzer and the ordinary test on mutants of the zoo's sound kernels. */
@Command(name = "mutation-benchmark", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class MutationBenchmark implements Callable<Integer> {
  private static final Path SOUND = Path.of("zoo/sound");
  private static final Path LABELS = Path.of("zoo/surviving-mutants.tsv");
  private static final Path OUT = Path.of("target/mutants");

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

  /**
   * The sound kernels that the ordinary test suits: one product, no pitches, and it passes them.
   */
  private SequencedMap<String, List<String>> kernels() throws IOException {
    var kernels = new TreeMap<String, List<String>>();
    try (Stream<Path> folders = Files.list(SOUND)) {
      for (Path folder : folders.sorted().toList()) {
        Description description = Description.read(folder);
        if (description.claim().computes().size() == 1
            && description.rules().values().stream().noneMatch(BufferRule::isPitched)
            && description.codes().stream()
                .allMatch(code -> code.ptx().contains(".target sm_80"))) {
          String name = folder.getFileName().toString();
          baselines.put(name, new Allclose(folder));
          if (baselines.get(name).passes(folder)) {
            kernels.put(name, Files.readAllLines(folder.resolve("kernel.ptx")));
          } else {
            System.out.println("left out, because allclose rejects the sound kernel: " + name);
          }
        }
      }
    }
    return kernels;
  }

  /** A line holds a mutant's key, its label and the reason. */
  private static Map<String, String> labels() throws IOException {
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
