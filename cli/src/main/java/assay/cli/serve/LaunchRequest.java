package assay.cli.serve;

import assay.files.io.Json;
import assay.harness.LaunchRules;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import assay.reference.device.TensorMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** One launch, on fresh copies of the client's memory. */
final class LaunchRequest {
  private static final List<Integer> SWIZZLE_BYTES = List.of(0, 32, 64, 128);

  private static final Pattern GLOBAL_STORE =
      Pattern.compile("(st|atom|red)\\..*global|cp\\..*global\\.shared");

  /** How it went, with the size of its buffers, and the reply that says so. */
  record Ran(Launch launch, RunReport report, long work, long bytes, Reply reply) {}

  private LaunchRequest() {}

  static Ran run(Request request, Simulators.Loaded loaded, Function<Launch, RunOptions> options) {
    return run(request, loaded, options, false);
  }

  /**
   * For a launch whose result is judged later. It may store undefined values in scratch, as in rows
   * of padding, and the reply then has the first such store as a suspect.
   */
  static Ran runLeniently(
      Request request, Simulators.Loaded loaded, Function<Launch, RunOptions> options) {
    Ran strict = run(request, loaded, options);
    Optional<Finding> suspect =
        strict.report().findings().stream()
            .filter(each -> each.kind() == Finding.Kind.UNDEFINED_VALUE)
            .findFirst();
    if (suspect.isEmpty()) {
      return strict;
    }
    Ran ran = run(request, loaded, options, true);
    Reply reply = ran.reply().put("suspect", describe(suspect.get()));
    return new Ran(ran.launch(), ran.report(), strict.work() + ran.work(), ran.bytes(), reply);
  }

  private static Ran run(
      Request request,
      Simulators.Loaded loaded,
      Function<Launch, RunOptions> options,
      boolean lenient) {
    var buffers = new ArrayList<HostBuffer>();
    try {
      for (Json described : Request.list(request.json(), "buffers")) {
        buffers.add(HostBuffer.allocate(loaded.device(), request, described, lenient));
        buffers.getLast().upload();
      }
      Launch launch = launch(request.json(), buffers);
      boolean traced = request.json().find("traced").map(Json::toBoolean).orElse(false);
      RunReport report = execute(loaded, launch, options.apply(launch), traced);
      long work = LaunchRules.work(report, launch, loaded.code());
      var reply =
          new Reply()
              .put("work", work)
              .put("printed", report.printed())
              .put("not_checked", report.unchecked())
              .put("stores", stores(loaded, report));
      LaunchRules.cause(report).ifPresent(finding -> reply.put("finding", describe(finding)));
      var changed = new ArrayList<Map<String, Object>>();
      for (int i = 0; i < buffers.size() && report.findings().isEmpty(); i++) {
        buffers.get(i).change(loaded.device(), i, reply).ifPresent(changed::add);
      }
      if (traced) {
        reply.put("touched", buffers.stream().map(each -> each.touched(report, reply)).toList());
      }
      long bytes = buffers.stream().mapToLong(each -> each.data().byteSize()).sum();
      return new Ran(launch, report, work, bytes, reply.put("changed", changed));
    } finally {
      buffers.forEach(each -> each.buffer().close());
    }
  }

  private static RunReport execute(
      Simulators.Loaded loaded, Launch launch, RunOptions options, boolean traced) {
    RunOptions limited = options.withMaxFindings(LaunchRules.MAX_FINDINGS);
    try {
      return traced
          ? loaded.device().hosting().run(loaded.kernel(), launch, limited, false, List.of())
          : loaded.device().run(loaded.kernel(), launch, limited);
    } catch (BadInputException e) {
      throw new CannotCheckException(
          "this version of Triton passes arguments in another way: " + e.getMessage(), e);
    }
  }

  /** The lines that wrote global memory, for a fault that only the client can see. */
  private static List<Map<String, Object>> stores(Simulators.Loaded loaded, RunReport report) {
    return IntStream.range(0, report.counters().size())
        .filter(i -> report.counters().get(i).lanes() > 0)
        .mapToObj(loaded.code()::get)
        .filter(instruction -> GLOBAL_STORE.matcher(instruction.opcode()).lookingAt())
        .map(KernelInfo.Instruction::line)
        .map(line -> Map.<String, Object>of("file", line.sourceFile(), "line", line.sourceLine()))
        .distinct()
        .toList();
  }

  private static Launch launch(Json json, List<HostBuffer> buffers) {
    var launch =
        new Launch(
            dim3(json, "grid"),
            Dim3.of(json.require("threads").toLong()),
            json.require("shared").toLong(),
            Request.list(json, "arguments").stream().map(each -> argument(each, buffers)).toList());
    Dim3 cluster = dim3(json, "cluster");
    return cluster.count() > 1 ? launch.inClusters(cluster) : launch;
  }

  private static Dim3 dim3(Json json, String key) {
    long[] sizes = Request.numbers(json, key);
    return new Dim3(sizes[0], sizes[1], sizes[2]);
  }

  private static Argument argument(Json json, List<HostBuffer> buffers) {
    if (json.find("bits").isPresent()) {
      return new Argument.Scalar(json.require("bits").toLong(), json.require("size").toInt());
    }
    DeviceBuffer buffer = buffers.get(json.require("buffer").toInt()).buffer();
    long offset = json.require("offset").toLong();
    return json.find("map")
        .map(map -> tensorMap(map, buffer.address() + offset).argument())
        .orElseGet(() -> new Argument.Pointer(buffer, offset));
  }

  private static TensorMap tensorMap(Json map, long address) {
    long[] sizes = Request.numbers(map, "sizes");
    long[] strides = Request.numbers(map, "strides");
    long[] box = Request.numbers(map, "box");
    return new TensorMap(
        map.require("element").oneOf(TensorMap.Element.values()),
        address,
        IntStream.range(0, sizes.length)
            .mapToObj(i -> new TensorMap.Axis(sizes[i], strides[i], (int) box[i], 1))
            .toList(),
        SWIZZLE_BYTES.get(map.require("swizzle").toInt()),
        map.require("nan_fill").toBoolean());
  }

  private static Map<String, Object> describe(Finding finding) {
    return Map.of(
        "kind", finding.kind().label(),
        "message", finding.message(),
        "buffer", finding.memory().map(Finding.Memory::buffer).orElse(""),
        "sites", finding.sites().stream().map(LaunchRequest::describe).toList());
  }

  private static Map<String, Object> describe(Finding.Site site) {
    return Map.of(
        "action", site.action(),
        "block", site.block(),
        "thread", site.thread().x(),
        "file", site.line().sourceFile(),
        "line", site.line().sourceLine(),
        "ptx_line", site.line().ptxLine());
  }
}
