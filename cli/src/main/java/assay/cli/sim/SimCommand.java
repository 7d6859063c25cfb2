package assay.cli.sim;

import assay.cli.options.ReportingCommand;
import assay.cli.output.EstimateText;
import assay.cli.output.ExitCode;
import assay.cli.output.Terminal;
import assay.cli.report.CodeBook;
import assay.cli.report.SimPage;
import assay.cli.report.SourceFiles;
import assay.files.Safetensors;
import assay.files.io.OutputFile;
import assay.golden.Verdict;
import assay.harness.spec.Description;
import assay.harness.spec.KernelFile;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Estimate;
import assay.reference.device.RunOptions;
import assay.reference.support.RunInputs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Launches a user's kernel once. */
@Command(
    name = "sim",
    header = "Launch a PTX kernel on the simulator, with all checks on.",
    footer = {
      "  assay sim kernel.json --in input.safetensors --out output.safetensors",
      "  assay sim kernel.json --in input.safetensors --out output.safetensors --unwritten y --json"
    })
public final class SimCommand extends ReportingCommand {
  @Parameters(paramLabel = "KERNEL.json", description = "How to launch the kernel.")
  Path kernelPath = Path.of("");

  @Option(
      names = "--in",
      paramLabel = "FILE",
      required = true,
      description = "A safetensors file with each buffer, by name.")
  Path in = Path.of("");

  @Option(
      names = "--out",
      paramLabel = "FILE",
      required = true,
      description = "Gets all of them back, as the launch left them.")
  Path out = Path.of("");

  @Option(
      names = "--unwritten",
      paramLabel = "NAME",
      split = ",",
      description = "Buffers that start unwritten, so that using their contents is a fault.")
  List<String> unwritten = new ArrayList<>();

  @Option(
      names = "--m",
      paramLabel = "M",
      description = "M in expressions (default: the rows of x).")
  @Nullable Long m;

  @Option(names = "--k", paramLabel = "K", description = "K (default: the last size of x).")
  @Nullable Long k;

  @Option(names = "--n", paramLabel = "N", description = "N (default: the last size of y).")
  @Nullable Long n;

  @Option(
      names = "--set",
      paramLabel = "NAME=VALUE",
      description = "The value of B, E, BITS, GROUP or a pitch in expressions.")
  Map<String, Long> settings = new HashMap<>();

  @Mixin SimulatorChoice simulator = new SimulatorChoice();

  @Option(names = "--no-estimate", description = "Only check and count, which is a little quicker.")
  boolean noEstimate;

  @Override
  protected int check(Terminal terminal) {
    KernelFile described = KernelFile.read(kernelPath);
    checkOptions(described);
    try (Safetensors input = Safetensors.open(in);
        CheckingDevice device = simulator.open()) {
      described.suit(device.limits());
      Description.read(kernelPath).steps().forEach(step -> RunInputs.add(step.code().path()));
      OutputFile.checkWritable(out);
      KernelFile file = described.with(namedValues(input));
      var call = new SimCall(file, sizes(file, input), input, unwritten, device);
      var first = new SimReport(call.run(RunOptions.DEFAULT.withStepBudget(simulator.steps)));
      call.code().forEach(code -> SourceFiles.protect(code, file.path()));
      Safetensors.write(out, call.download(), input.metadata());
      SimReport result =
          first.verdict() == Verdict.PASS && call.seesItsSchedule()
              ? faultOfOtherSchedule(call, terminal).orElse(first)
              : first;
      Optional<Estimate> estimate =
          noEstimate || result.verdict() != Verdict.PASS
              ? Optional.empty()
              : estimate(call, terminal);
      result.print(terminal, json, estimate);
      Optional<String> time =
          estimate.map(EstimateText::of).map(text -> text.replace(" us on ", " µs on "));
      report(
          terminal,
          () ->
              new SimPage(
                      file.path(), result.stages(), new CodeBook(file.path(), call.code()), time)
                  .page());
      return ExitCode.of(result.verdict());
    }
  }

  private void checkOptions(KernelFile file) {
    simulator.check();
    for (String name : unwritten) {
      if (!file.buffers().contains(name)) {
        throw new BadInputException(
            "--unwritten: the kernel has no buffer '" + name + "', only " + file.buffers());
      }
    }
    for (String name : settings.keySet()) {
      if (!name.matches("B|E|BITS|GROUP")
          && file.buffers().stream().noneMatch(buffer -> name.equals(buffer + ".pitch"))) {
        throw new BadInputException(
            "--set takes B, E, BITS, GROUP or a buffer's pitch, such as x.pitch, not '"
                + name
                + "'");
      }
    }
  }

  private Optional<SimReport> faultOfOtherSchedule(SimCall call, Terminal terminal) {
    call.reload();
    var report =
        new SimReport(
            call.run(
                RunOptions.DEFAULT
                    .withStepBudget(simulator.steps)
                    .withOrder(RunOptions.Order.REVERSE, 0)));
    if (report.verdict() == Verdict.PASS) {
      return Optional.empty();
    }
    terminal.warn(
        "this fault shows only when lanes join late and warps run elsewhere, as they may");
    return Optional.of(report);
  }

  /** A launch that passed stays passed, even if it has no estimate. */
  private static Optional<Estimate> estimate(SimCall call, Terminal terminal) {
    try {
      return Optional.of(call.estimate());
    } catch (CannotCheckException e) {
      terminal.warn(String.valueOf(e.getMessage()));
      return Optional.empty();
    }
  }

  /** A tensor's rows are as far apart as they are long. */
  private Map<String, Long> namedValues(Safetensors input) {
    var values = new HashMap<>(Map.of("B", 1L, "E", 1L));
    input
        .tensors()
        .forEach(
            (name, tensor) ->
                values.put(
                    name + ".pitch", tensor.shape().rank() == 0 ? 1 : tensor.shape().size(-1)));
    values.putAll(settings);
    return values;
  }

  private SimCall.Sizes sizes(KernelFile file, Safetensors input) {
    long rows = size(file, 'M', m, input, "x", this::rowsOf);
    long length = size(file, 'K', k, input, "x", shape -> shape.size(-1));
    long columns = size(file, 'N', n, input, "y", shape -> shape.size(-1));
    var sizes = new SimCall.Sizes(rows, length, columns);
    if (rows > 0 && length > 0 && columns > 0 && !file.accepts(rows, length, columns)) {
      throw new BadInputException(
          "%s: requires '%s', which is false at %s"
              .formatted(file.path(), file.claim().requires().getFirst(), sizes));
    }
    return sizes;
  }

  /** The leading axes of x are more rows, unless they are a batch that B counts. */
  private long rowsOf(Shape x) {
    return settings.containsKey("B") && x.rank() > 2 ? x.size(-2) : x.dropLast(1).count();
  }

  /** Returns 0 for a size that nothing gives and the launch does not need. */
  private long size(
      KernelFile file,
      char variable,
      @Nullable Long given,
      Safetensors input,
      String tensor,
      ToLongFunction<Shape> read) {
    if (given != null) {
      if (given < 0) {
        throw new BadInputException("--" + Character.toLowerCase(variable) + " cannot be " + given);
      }
      return given;
    }
    Tensor source = input.tensors().get(tensor);
    if (source != null && source.shape().rank() > 0) {
      return read.applyAsLong(source.shape());
    }
    if (file.uses(variable)) {
      throw new BadInputException(
          "%s: uses %s, and %s has no tensor %s to tell it; give --%s"
              .formatted(file.path(), variable, in, tensor, Character.toLowerCase(variable)));
    }
    return 0;
  }
}
