package assay.cli.sim;

import assay.cli.report.SimPage;
import assay.files.Safetensors;
import assay.harness.Job;
import assay.harness.KernelCode;
import assay.harness.spec.Code;
import assay.harness.spec.KernelFile;
import assay.reference.BadInputException;
import assay.reference.Tensor;
import assay.reference.device.CheckingDevice;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Estimate;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** One call of a kernel.json on the simulator, with its buffers from a safetensors file. */
final class SimCall {
  /** A size that nothing gives and no launch needs is 0. */
  record Sizes(long m, long k, long n) {
    @Override
    public String toString() {
      return "M = " + m + ", K = " + k + ", N = " + n;
    }
  }

  private final KernelFile file;
  private final Sizes sizes;
  private final Safetensors input;
  private final List<String> unwritten;
  private final CheckingDevice device;
  private final List<KernelFile> launches;
  private final Map<Code, PtxModule> modules = new LinkedHashMap<>();
  private final Map<String, DeviceBuffer> buffers = new LinkedHashMap<>();

  /** The device stays the caller's. */
  SimCall(
      KernelFile file,
      Sizes sizes,
      Safetensors input,
      List<String> unwritten,
      CheckingDevice device) {
    this.file = file;
    this.sizes = sizes;
    this.input = input;
    this.unwritten = unwritten;
    this.device = device;
    launches = file.launches(sizes.m, sizes.k, sizes.n);
    if (launches.isEmpty()) {
      throw new BadInputException(file.path() + ": no launch's 'when' holds at " + sizes);
    }
  }

  /** Runs the launches in order, up to the first that faults. */
  List<SimPage.Stage> run(RunOptions options) {
    upload();
    // The device must know of every kernel that may start early before the one ahead of it runs.
    launches.forEach(this::kernel);
    var stages = new ArrayList<SimPage.Stage>();
    boolean calling = false;
    for (KernelFile each : launches) {
      if (!calling && !each.isOnce()) {
        device.assumeLaunchAhead(
            buffers.keySet().stream().filter(file::isInUseAhead).map(buffers::get).toList());
      }
      calling = !each.isOnce();
      Kernel kernel = kernel(each);
      Launch launch = each.launch(sizes.m, sizes.k, sizes.n, buffers);
      RunReport report;
      try {
        report = device.run(kernel, launch, options);
      } catch (BadInputException e) {
        throw e.at(file.path());
      }
      stages.add(new SimPage.Stage(kernel.name(), launch, device.describe(kernel), report));
      if (!report.findings().isEmpty()) {
        break;
      }
    }
    return stages;
  }

  /** Whether the code can tell where its warps run, or when their lanes join. */
  boolean seesItsSchedule() {
    return modules.keySet().stream()
        .anyMatch(
            code -> Stream.of("activemask", "%warpid", "%smid").anyMatch(code.ptx()::contains));
  }

  /** Forgets what the launches left in their modules' variables. */
  void reload() {
    modules.values().forEach(PtxModule::close);
    modules.clear();
  }

  /** The input's tensors, as {@link #run} left them. */
  Map<String, Tensor> download() {
    var tensors = new LinkedHashMap<>(input.tensors());
    buffers.forEach(
        (name, buffer) ->
            tensors.computeIfPresent(
                keyOf(name),
                (_, before) -> {
                  Tensor after = Tensor.zeros(before.dtype(), before.shape());
                  buffer.read(0, after.data());
                  return after;
                }));
    return tensors;
  }

  /** Starts from the input again, since a run may change what steers it, such as a work counter. */
  Estimate estimate() {
    upload();
    Runnable call =
        () ->
            launches.forEach(
                each ->
                    device.launch(kernel(each), each.launch(sizes.m, sizes.k, sizes.n, buffers)));
    return device.estimate(call, false);
  }

  /** The code that has been loaded. */
  List<KernelCode> code() {
    return modules.keySet().stream()
        .map(code -> new KernelCode(code.name(), code.path(), code.ptx()))
        .toList();
  }

  private Kernel kernel(KernelFile launch) {
    return modules
        .computeIfAbsent(launch.code(), code -> device.load(code.name(), code.ptx()))
        .kernel(launch.entry());
  }

  private String keyOf(String buffer) {
    boolean coded =
        file.claim().computes().stream().anyMatch(each -> each.types().quantized() != null);
    return buffer.equals("x") && coded && input.tensors().containsKey(Job.X_CODES)
        ? Job.X_CODES
        : buffer;
  }

  private void upload() {
    buffers.values().forEach(DeviceBuffer::close);
    for (String name : file.buffers()) {
      String key = keyOf(name);
      boolean stored = input.tensors().containsKey(key);
      Optional<Long> scratch = file.scratchBytes(name, sizes.m, sizes.k, sizes.n);
      if (!stored && file.isOptional(name)) {
        continue;
      }
      long bytes =
          stored || scratch.isEmpty() ? input.tensor(key).data().byteSize() : scratch.get();
      DeviceBuffer buffer =
          stored ? device.allocate(name, bytes) : device.allocateScratch(name, bytes);
      if (file.startsZeroed(name)) {
        buffer.fill((byte) 0);
      } else if (stored && !unwritten.contains(name)) {
        buffer.write(0, input.tensor(key).data());
      }
      buffers.put(name, buffer);
    }
  }
}
