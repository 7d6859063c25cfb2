package assay.cli;

import assay.files.KernelFile;
import assay.files.Safetensors;
import assay.reference.BackendOptions;
import assay.reference.BadInputException;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Device;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.simulator.Simulator;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
final class SimCommand extends Subcommand {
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

  @Option(names = "--threads", paramLabel = "N", description = "CPU threads (default: all cores).")
  int threads = BackendOptions.defaults().threads();

  @Option(
      names = "--steps",
      paramLabel = "N",
      description =
          "Warp instructions after which a block counts as an endless loop (default: ${DEFAULT-VALUE}).")
  long steps = RunOptions.DEFAULT.stepBudget();

  @Override
  int run(Terminal terminal) {
    if (steps < 1) {
      throw new BadInputException("--steps must be at least 1, not " + steps);
    }
    KernelFile description = KernelFile.read(kernelPath);
    try (Safetensors input = Safetensors.open(in);
        CheckingDevice device = new Simulator(threads)) {
      Kernel kernel =
          device.load(description.code().toString(), description.ptx()).kernel(description.entry());
      Map<String, DeviceBuffer> buffers = upload(description, input, device);
      Launch launch = launch(description, input, buffers);
      RunReport report;
      try {
        report = device.run(kernel, launch, RunOptions.DEFAULT.withStepBudget(steps));
      } catch (BadInputException e) {
        throw e.at(description.path());
      }
      Safetensors.write(out, download(input, buffers), input.metadata());
      new SimReport(kernel, launch, device.describe(kernel), report).print(terminal, json);
      return report.findings().isEmpty() ? ExitCode.PASSED : ExitCode.FAULT;
    }
  }

  private Map<String, DeviceBuffer> upload(
      KernelFile description, Safetensors input, Device device) {
    for (String name : unwritten) {
      if (!description.buffers().contains(name)) {
        throw new BadInputException(
            "--unwritten: the kernel has no buffer '" + name + "', only " + description.buffers());
      }
    }
    var buffers = new LinkedHashMap<String, DeviceBuffer>();
    for (String name : description.buffers()) {
      MemorySegment data = input.tensor(name).data();
      DeviceBuffer buffer = device.allocate(name, data.byteSize());
      if (!unwritten.contains(name)) {
        buffer.write(0, data);
      }
      buffers.put(name, buffer);
    }
    return buffers;
  }

  private Launch launch(
      KernelFile description, Safetensors input, Map<String, DeviceBuffer> buffers) {
    long rows = size(description, 'M', m, input, "x", shape -> shape.dropLast(1).count());
    long length = size(description, 'K', k, input, "x", shape -> shape.size(-1));
    long columns = size(description, 'N', n, input, "y", shape -> shape.size(-1));
    if (rows > 0 && length > 0 && columns > 0 && !description.accepts(rows, length, columns)) {
      throw new BadInputException(
          "%s: requires '%s', which is false at M = %s, K = %s, N = %s"
              .formatted(
                  description.path(),
                  description.claim().requires().getFirst(),
                  rows,
                  length,
                  columns));
    }
    return description.launch(rows, length, columns, buffers);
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
          Tensor before = input.tensor(name);
          Tensor after = Tensor.zeros(before.dtype(), before.shape());
          buffer.read(0, after.data());
          tensors.put(name, after);
        });
    return tensors;
  }
}
