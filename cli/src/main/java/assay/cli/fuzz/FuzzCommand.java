package assay.cli.fuzz;

import assay.cli.options.BackendChoice;
import assay.cli.options.ReportingCommand;
import assay.cli.output.ExitCode;
import assay.cli.output.Junit;
import assay.cli.output.ResultFile;
import assay.cli.output.Terminal;
import assay.cli.sim.SimProvider;
import assay.cuda.CudaDevice;
import assay.golden.Verdict;
import assay.golden.fuzz.FuzzOptions;
import assay.golden.fuzz.Fuzzer;
import assay.reference.BadInputException;
import assay.reference.support.RunInputs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Searches for a failing input. */
@Command(
    name = "fuzz",
    header = "Search for an input on which a kernel is wrong, and shrink it.",
    description = {
      "Tests the kernel that a kernel.json describes (on sim, or on cuda), a worker process, or a "
          + "backend. It varies shapes, values, options and schedules together, and needs no tolerance.",
      ""
    },
    footer = {
      "  assay fuzz kernel.json --report fuzz.html",
      "  assay fuzz kernel.json --seconds 300 --shard 2/4 --junit fuzz.xml",
      "  assay fuzz --worker 'python worker.py' --dtype f16 --sums f16",
      "  assay fuzz --backend sim --format nbits --cases 2000"
    })
public final class FuzzCommand extends ReportingCommand {
  @Parameters(
      paramLabel = "KERNEL.json",
      arity = "0..*",
      description =
          "How to launch or call a kernel, and what it computes; or folders of such files.")
  List<Path> kernels = new ArrayList<>();

  @Option(names = "--worker", paramLabel = "CMD", description = "Test this process instead.")
  @Nullable String worker;

  @Mixin BackendChoice backends = new BackendChoice();

  @Option(names = "--seed", paramLabel = "S", description = "Decides every case (default: 0).")
  long seed;

  @Option(names = "--cases", paramLabel = "N", description = "Stop after this many cases.")
  @Nullable Long cases;

  @Option(
      names = "--seconds",
      paramLabel = "S",
      description =
          "Stop searching after this long (default: 40, or as the floor needs, up to 180).")
  @Nullable Double seconds;

  @Option(
      names = "--shard",
      paramLabel = "I/N",
      description = "Run part I, from 1 to N, of the cases.")
  String shard = "1/1";

  @Option(
      names = "--keep-going",
      description = "After a failure, go on with the formats and options that it does not concern.")
  boolean keepGoing;

  @Option(
      names = "--timeout",
      paramLabel = "S",
      description = "Seconds after which a worker's call is a hang (default: 20).")
  double timeout = 20;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Where failing cases go (default: assay-failures).")
  Path out = Path.of("assay-failures");

  @Option(
      names = "--replay",
      paramLabel = "CASE",
      description = "Run a saved case, or a folder of them, and nothing else.")
  @Nullable Path replay;

  @Option(
      names = ResultFile.JUNIT_OPTION,
      paramLabel = "FILE",
      description = "Also write the result as JUnit XML.")
  @Nullable Path junit;

  @Mixin FuzzScope scope = new FuzzScope();

  @Override
  protected int check(Terminal terminal) {
    FuzzOptions options = options();
    if (junit != null) {
      ResultFile.junit(junit).check();
    }
    List<Path> files = FuzzInputs.kernels(kernels);
    boolean several =
        !files.equals(kernels) || files.size() > 1 || (replay != null && Files.isDirectory(replay));
    var all = new ArrayList<FuzzOutput>();
    Consumer<FuzzOutput> done =
        run -> {
          all.add(run);
          if (several && !json) {
            terminal.print(run.text());
          }
        };
    var session = new FuzzSession(this, terminal, options, several, done);
    if (files.isEmpty()) {
      session.test(null);
    }
    files.forEach(session::test);
    session.reportUnclaimed();
    var runs = new FuzzRuns(all);
    if (junit != null) {
      String name = "seed " + seed + (options.shards() > 1 ? ", shard " + shard : "");
      write(
          terminal,
          ResultFile.junit(junit),
          Junit.of(all.stream().map(run -> run.junit(name)).toList()));
    }
    if (json) {
      terminal.print(several ? runs.json() : runs.worst().json());
    } else {
      terminal.print(several ? runs.summary() : runs.worst().text());
    }
    report(terminal, runs.worst()::page);
    return session.sawBadInput && runs.verdict() != Verdict.FAIL
        ? ExitCode.BAD_INPUT
        : ExitCode.of(runs.verdict());
  }

  void showProgress(Terminal terminal, FuzzOptions options, long done, long start) {
    if (done % 16 != 0) {
      return;
    }
    if (cases != null) {
      terminal.progress(done, Math.ceilDiv(cases, options.shards()), "cases");
    } else {
      terminal.progress(
          Duration.ofNanos(System.nanoTime() - start).toSeconds(),
          options.time().toSeconds(),
          "s, " + done + " cases");
    }
  }

  private FuzzOptions options() {
    if (cases != null && cases < 1) {
      throw new BadInputException("--cases must be at least 1, not " + cases);
    }
    FuzzOptions options = cases == null ? FuzzOptions.defaults() : FuzzOptions.ofCases(cases);
    if (seconds != null) {
      options =
          options.withLimits(
              Objects.requireNonNullElse(cases, Long.MAX_VALUE), duration("--seconds", seconds));
    }
    Matcher parts = Pattern.compile("(\\d{1,6})/(\\d{1,6})").matcher(shard.strip());
    if (!parts.matches()) {
      throw new BadInputException("--shard is '" + shard + "', but must be like 2/4");
    }
    return options
        .withSeed(seed)
        .withThreads(backends.options().threads())
        .withShard(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)))
        .withKeepGoing(keepGoing);
  }

  private static Duration duration(String option, double length) {
    if (!(length > 0)) {
      throw new BadInputException(option + " must be more than 0, not " + length);
    }
    return Duration.ofNanos((long) Math.ceil(length * 1e9));
  }

  String nameOf(@Nullable Path kernel) {
    return String.valueOf(kernel != null ? kernel : worker != null ? worker : backends.name);
  }

  Fuzzer open(@Nullable Path kernel) {
    if (backends.hasOtherSettings() && (worker != null || kernel != null)) {
      throw new BadInputException(
          "--option and --tune-small-m are for a backend, not for a kernel or a worker");
    }
    String device = backends.device().orElse(null);
    boolean simulated = "sim".equals(backends.name);
    if (device != null && ((worker != null && !simulated) || "cuda".equals(backends.name))) {
      throw new BadInputException(
          "--device is for the simulator, not for a GPU or a worker without --backend sim");
    }
    if (worker != null) {
      if (kernel != null || (backends.name != null && !simulated)) {
        throw new BadInputException("--worker takes no KERNEL.json, and no --backend but sim");
      }
      Duration patience = duration("--timeout", timeout);
      return simulated
          ? Fuzzer.ofWorker(worker, patience, SimProvider.simulator(1, device))
          : Fuzzer.ofWorker(worker, patience);
    }
    if (kernel != null) {
      backends.device().ifPresent(RunInputs::addIfFile);
      return switch (Objects.requireNonNullElse(backends.name, "sim")) {
        case "sim" -> Fuzzer.ofKernel(kernel, () -> SimProvider.simulator(1, device));
        case "cuda" -> Fuzzer.ofKernel(kernel, CudaDevice::open);
        default ->
            throw new BadInputException(
                "a kernel runs on --backend sim or cuda, not on '" + backends.name + "'");
      };
    }
    if (scope.changesContract()) {
      throw new BadInputException(
          "a backend states its own contract, so it takes no --sums, --weights or other option of one");
    }
    String name = Objects.requireNonNullElse(backends.name, "cpu");
    return Fuzzer.ofBackend(forcing -> backends.open(name, forcing), backends.options().settings());
  }

  List<String> replayFlags(@Nullable Path kernel) {
    var words = new ArrayList<String>();
    if (kernel != null) {
      words.add(kernel.toString());
    }
    if (worker != null) {
      words.addAll(List.of("--worker", worker, "--timeout", Double.toString(timeout)));
    }
    words.addAll(backends.flags());
    words.addAll(scope.flags());
    return words;
  }
}
