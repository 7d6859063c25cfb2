package assay.cli.exec;

import assay.cli.options.ReportingCommand;
import assay.cli.output.ExitCode;
import assay.cli.output.ResultFile;
import assay.cli.output.Terminal;
import assay.cli.sim.SimulatorChoice;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.CheckingDevice;
import assay.reference.device.RunOptions;
import assay.reference.support.Cleanup;
import assay.runtime.CudaRuntime;
import assay.runtime.report.Supervisor;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs an unmodified program with the simulator as its GPU. */
@Command(
    name = "exec",
    description = "Run a CUDA program, and its child processes, with the simulator as their GPU.",
    showEndOfOptionsDelimiterInUsageHelp = true,
    footer = {
      "  assay exec -- ./my_test 4096",
      "  assay exec -- sh -c 'nvcc gemv.cu -o gemv && ./gemv'    builds get the flags that they need",
      "  assay exec --device a100 --junit exec.xml -- ctest"
    })
public final class ExecCommand extends ReportingCommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments.")
  List<String> command = new ArrayList<>();

  @Option(
      names = "--order",
      paramLabel = "ORDER",
      description = "The schedule of blocks and warps: forward (default), reverse or shuffled.")
  RunOptions.Order order = RunOptions.Order.FORWARD;

  @Mixin SimulatorChoice simulator = new SimulatorChoice();

  @Option(
      names = ResultFile.SUMMARY_OPTION,
      paramLabel = "FILE.json",
      description = "Also write the result as JSON.")
  @Nullable Path summaryFile;

  @Option(
      names = ResultFile.JUNIT_OPTION,
      paramLabel = "FILE",
      description = "Also write the result as JUnit XML.")
  @Nullable Path junitFile;

  @Override
  protected int check(Terminal terminal) {
    simulator.check();
    checkRunnable(command.getFirst());
    Optional<ResultFile> summary = Optional.ofNullable(summaryFile).map(ResultFile::summary);
    Optional<ResultFile> junit = Optional.ofNullable(junitFile).map(ResultFile::junit);
    summary.ifPresent(ResultFile::check);
    junit.ifPresent(ResultFile::check);
    var watch =
        new Watch(
            terminal, Supervisor.TO_THE_END.withStepBudget(simulator.steps).withOrder(order, 0));
    long start = System.nanoTime();
    ExecResult result;
    try (CheckingDevice device = simulator.open();
        var runtime = new CudaRuntime(device, watch)) {
      int exit = run(runtime, terminal);
      result = watch.result(command, exit, (System.nanoTime() - start) / 1e9);
    }
    terminal.warn(result.conclusion());
    if (json) {
      terminal.print(result.json());
    }
    summary.ifPresent(file -> write(terminal, file, result.json() + "\n"));
    junit.ifPresent(file -> write(terminal, file, result.junit()));
    report(terminal, () -> result.page().page());
    return ExitCode.of(result.verdict());
  }

  private int run(CudaRuntime runtime, Terminal terminal) {
    ProcessBuilder builder = runtime.prepare(new ProcessBuilder(command).inheritIO());
    var started = new AtomicReference<@Nullable Process>();
    try (var cleanup = new Cleanup(() -> stop(started.get(), terminal))) {
      Process process =
          cleanup.acquire(
              () -> {
                Process warden = builder.start();
                started.set(warden);
                return warden;
              });
      int exit = process.waitFor();
      // The runtime's own hook may have ended the program before this one's has run.
      if (isJvmStopping()) {
        throw new InterruptedException();
      }
      started.set(null);
      runtime.awaitEnded();
      return exit;
    } catch (IOException e) {
      throw new CannotCheckException(
          "cannot start " + command.getFirst() + ": " + e.getMessage(), e);
    } catch (InterruptedException e) {
      throw new CannotCheckException("the run did not finish", e);
    }
  }

  private static boolean isJvmStopping() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException _) {
      return true;
    }
  }

  private void stop(@Nullable Process warden, Terminal terminal) {
    if (warden != null) {

      warden.destroy();
      warden.onExit().join();
      terminal.warn("interrupted, so " + command.getFirst() + " was stopped");
    }
  }

  private static void checkRunnable(String program) {
    Stream<File> candidates =
        program.contains("/")
            ? Stream.of(new File(program))
            : Stream.of(
                    Objects.requireNonNullElse(System.getenv("PATH"), "/bin:/usr/bin")
                        .split(":", -1))
                .map(folder -> new File(folder.isEmpty() ? "." : folder, program));
    if (candidates.noneMatch(file -> file.isFile() && file.canExecute())) {
      String hint =
          program.contains("/")
              ? ""
              : new File(program).isFile() ? " on PATH; try ./" + program : " on PATH";
      throw new BadInputException("there is no program '" + program + "'" + hint);
    }
  }
}
