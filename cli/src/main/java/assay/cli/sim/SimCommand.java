package assay.cli.sim;

import assay.cli.options.ReportingCommand;
import assay.cli.output.EstimateText;
import assay.cli.output.ExitCode;
import assay.cli.output.Terminal;
import assay.cli.report.CodeBook;
import assay.cli.report.SimPage;
import assay.files.Safetensors;
import assay.files.internal.kernel.KernelFile;
import assay.golden.fuzz.KernelCode;
import assay.reference.BackendOptions;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Estimate;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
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

  @Option(names = "--threads", paramLabel = "N", description = "CPU threads (default: all cores).")
  int threads = BackendOptions.defaults().threads();

  @Option(
      names = "--steps",
      paramLabel = "N",
      description =
          "Warp instructions after which a block counts as an endless loop (default: ${DEFAULT-VALUE}).")
  long steps = RunOptions.DEFAULT.stepBudget();

  @Option(
      names = "--device",
      paramLabel = "NAME|FILE",
      description = "The GPU whose time is estimated: h100 (default), h200 or a file.")
  @Nullable String gpu;

  @Option(names = "--no-estimate", description = "Only check and count, which is a little quicker.")
  boolean noEstimate;

  @Override
  protected int check(Terminal terminal) {
    if (steps < 1) {
      throw new BadInputException("--steps must be at least 1, not " + steps);
    }
    KernelFile file = KernelFile.read(kernelPath);
    try (Safetensors input = Safetensors.open(in);
        CheckingDevice device = SimProvider.simulator(threads, gpu)) {
      KernelFile description = file.with(namedValues(input));
      Sizes sizes = sizes(description, input);
      Map<String, DeviceBuffer> buffers = upload(description, sizes, input, device);
      var modules = new HashMap<Path, PtxModule>();
      var code = new LinkedHashSet<KernelCode>();
      var stages = new ArrayList<SimPage.Stage>();
      SimReport result = null;
      for (KernelFile stage : description.launches(sizes.m, sizes.k, sizes.n)) {
        if (result == null || result.report().findings().isEmpty()) {
          PtxModule module =
              modules.computeIfAbsent(
                  stage.code(), path -> device.load(path.toString(), stage.ptx()));
          SimReport next =
              run(
                  device,
                  module.kernel(stage.entry()),
                  stage.launch(sizes.m, sizes.k, sizes.n, buffers));
          code.add(new KernelCode(stage.code().toString(), stage.code(), stage.ptx()));
          stages.add(
              new SimPage.Stage(next.kernel().name(), next.launch(), next.info(), next.report()));
          result = result == null ? next : result.followedBy(next);
        }
      }
      if (result == null) {
        throw new BadInputException(description.path() + ": no launch's 'when' holds at " + sizes);
      }
      Safetensors.write(out, download(input, buffers), input.metadata());
      Optional<Estimate> estimate = Optional.empty();
      if (!noEstimate && result.report().findings().isEmpty()) {
        // The run may have changed what steers it, such as a work counter.
        buffers.values().forEach(DeviceBuffer::close);
        Map<String, DeviceBuffer> fresh = upload(description, sizes, input, device);
        estimate = estimate(device, description, sizes, modules, fresh, terminal);
      }
      result.print(terminal, json, estimate);
      Optional<String> time =
          estimate.map(EstimateText::of).map(text -> text.replace(" us on ", " µs on "));
      report(
          terminal,
          () ->
              new SimPage(file.path(), stages, new CodeBook(file.path(), List.copyOf(code)), time)
                  .page());
      return result.report().findings().isEmpty() ? ExitCode.PASSED : ExitCode.FAULT;
    }
  }

  private record Sizes(long m, long k, long n) {
    @Override
    public String toString() {
      return "M = " + m + ", K = " + k + ", N = " + n;
    }
  }

  /** A launch that passed stays passed, even if it has no estimate. */
  private static Optional<Estimate> estimate(
      CheckingDevice device,
      KernelFile description,
      Sizes sizes,
      Map<Path, PtxModule> modules,
      Map<String, DeviceBuffer> buffers,
      Terminal terminal) {
    Runnable launches =
        () -> {
          for (KernelFile stage : description.launches(sizes.m, sizes.k, sizes.n)) {
            Kernel kernel = Objects.requireNonNull(modules.get(stage.code())).kernel(stage.entry());
            device.launch(kernel, stage.launch(sizes.m, sizes.k, sizes.n, buffers));
          }
        };
    try {
      return Optional.of(device.estimate(launches, false));
    } catch (CannotCheckException e) {
      terminal.warn(String.valueOf(e.getMessage()));
      return Optional.empty();
    }
  }

  private SimReport run(CheckingDevice device, Kernel kernel, Launch launch) {
    try {
      RunReport report = device.run(kernel, launch, RunOptions.DEFAULT.withStepBudget(steps));
      return new SimReport(kernel, launch, device.describe(kernel), report);
    } catch (BadInputException e) {
      throw e.at(kernelPath);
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

  private Map<String, DeviceBuffer> upload(
      KernelFile description, Sizes sizes, Safetensors input, Device device) {
    for (String name : unwritten) {
      if (!description.buffers().contains(name)) {
        throw new BadInputException(
            "--unwritten: the kernel has no buffer '" + name + "', only " + description.buffers());
      }
    }
    var buffers = new LinkedHashMap<String, DeviceBuffer>();
    for (String name : description.buffers()) {
      boolean stored = input.tensors().containsKey(name);
      Optional<Long> scratch = description.scratchBytes(name, sizes.m, sizes.k, sizes.n);
      if (!stored && description.isOptional(name)) {
        continue;
      }
      long bytes =
          stored || scratch.isEmpty() ? input.tensor(name).data().byteSize() : scratch.get();
      DeviceBuffer buffer = device.allocate(name, bytes);
      if (description.startsZeroed(name)) {
        buffer.fill((byte) 0);
      } else if (stored && !unwritten.contains(name)) {
        buffer.write(0, input.tensor(name).data());
      }
      buffers.put(name, buffer);
    }
    return buffers;
  }

  private Sizes sizes(KernelFile description, Safetensors input) {
    long rows = size(description, 'M', m, input, "x", shape -> shape.dropLast(1).count());
    long length = size(description, 'K', k, input, "x", shape -> shape.size(-1));
    long columns = size(description, 'N', n, input, "y", shape -> shape.size(-1));
    var sizes = new Sizes(rows, length, columns);
    if (rows > 0 && length > 0 && columns > 0 && !description.accepts(rows, length, columns)) {
      throw new BadInputException(
          "%s: requires '%s', which is false at %s"
              .formatted(description.path(), description.claim().requires().getFirst(), sizes));
    }
    return sizes;
  }

  /** Returns 0 for a size that nothing gives and the launch does not need. */
  private long size(
      KernelFile description,
      char variable,
      @Nullable Long given,
      Safetensors input,
      String tensor,
      ToLongFunction<Shape> read) {
    if (given != null) {
      return given;
    }
    Tensor source = input.tensors().get(tensor);
    if (source != null && source.shape().rank() > 0) {
      return read.applyAsLong(source.shape());
    }
    if (description.uses(variable)) {
      throw new BadInputException(
          "%s: uses %s, and %s has no tensor %s to tell it; give --%s"
              .formatted(
                  description.path(), variable, in, tensor, Character.toLowerCase(variable)));
    }
    return 0;
  }

  private static Map<String, Tensor> download(
      Safetensors input, Map<String, DeviceBuffer> buffers) {
    var tensors = new LinkedHashMap<>(input.tensors());
    buffers.forEach(
        (name, buffer) -> {
          Tensor before = tensors.get(name);
          if (before == null) {
            return;
          }
          Tensor after = Tensor.zeros(before.dtype(), before.shape());
          buffer.read(0, after.data());
          tensors.put(name, after);
        });
    return tensors;
  }
}
