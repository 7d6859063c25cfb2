package assay.harness.kernel;

import assay.files.Claim;
import assay.files.Computes;
import assay.files.formula.Variables;
import assay.files.io.Failures;
import assay.harness.CodeMap;
import assay.harness.Hints;
import assay.harness.KernelCode;
import assay.harness.Runner;
import assay.harness.Target;
import assay.harness.Traits;
import assay.harness.launch.Listings;
import assay.harness.spec.BufferRule;
import assay.harness.spec.Code;
import assay.harness.spec.Description;
import assay.harness.spec.Parameter;
import assay.harness.spec.Step;
import assay.ptx.reading.Sharing;
import assay.reference.CannotCheckException;
import assay.reference.device.CheckingDevice;
import assay.reference.device.Device;
import assay.reference.device.Kernel;
import assay.reference.device.KernelInfo;
import assay.reference.device.PtxModule;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The kernels of a kernel.json, on the simulator or on a GPU. */
public final class KernelTarget implements Target {

  final Description file;
  final List<Stage> stages = new ArrayList<>();

  /** Whether the code has variables, which would carry one case's state into the next. */
  final boolean stateful;

  final Listings listings;

  private final Supplier<Device> devices;
  private final Map<Computes, Background> backgrounds = new ConcurrentHashMap<>();
  private final boolean checking;
  private final Hints hints;

  public KernelTarget(Path path, Supplier<Device> devices) {
    this.devices = devices;
    file = Description.read(path);
    file.checkAgainstClaim();
    listings =
        new Listings(
            () ->
                file.codes().stream()
                    .filter(code -> !code.ptx().isEmpty())
                    .map(code -> new KernelCode(code.name(), code.path(), code.ptx()))
                    .toList());
    var constants = new ArrayList<Long>();
    try (Device device = devices.get()) {
      checking = device instanceof CheckingDevice;
      file.codes().forEach(code -> code.suit(device.limits(), checking));
      stateful =
          file.codes().stream()
              .anyMatch(code -> code.syntax().map(Sharing::usesVariables).orElse(true));
      var modules = new HashMap<Code, PtxModule>();
      for (Step step : file.steps()) {
        if (step.isCall()) {
          stages.add(new Stage(step, step.name(), null));
          continue;
        }
        Kernel kernel =
            modules.computeIfAbsent(step.code(), code -> load(device, code)).kernel(step.entry());
        List<KernelInfo.Instruction> instructions = List.of();
        if (device instanceof CheckingDevice checker) {
          KernelInfo info = checker.describe(kernel);
          checkParameters(step, info.parameterBytes());
          instructions = info.instructions();
          constants.addAll(info.constants());
        } else if (step.parameters().stream().anyMatch(Parameter.Tensor.class::isInstance)) {
          throw new CannotCheckException(
              step.place() + "args: a tensor_map can be made only for the simulator");
        }
        stages.add(new Stage(step, kernel.name(), listings.of(step.readableEntry(), instructions)));
      }
    }
    if (!checking || file.hasCalls()) {
      file.codes().forEach(code -> constants.addAll(code.literals().integers()));
    }
    hints = new KernelHints(this, constants);
  }

  static PtxModule load(Device device, Code code) {
    return device.load(code.name(), code.ptx());
  }

  private static void checkParameters(Step step, List<Integer> declared) {
    List<Parameter> given = step.parameters();
    if (given.size() != declared.size()) {
      throw Failures.bad(
          step.place() + "args",
          "has %s entries, but '%s' takes %s parameters"
              .formatted(given.size(), step.name(), declared.size()));
    }
    for (int i = 0; i < given.size(); i++) {
      int bytes = given.get(i).outline().bytes().length;
      if (bytes != declared.get(i)) {
        throw Failures.bad(
            step.place() + "args[" + i + "]",
            "has %s bytes, but that parameter of '%s' has %s"
                .formatted(bytes, step.name(), declared.get(i)));
      }
    }
  }

  @Override
  public String name() {
    return file.path().toString();
  }

  @Override
  public Claim claim() {
    return file.claim();
  }

  @Override
  public Runner open() {
    return new KernelRunner(this, devices.get());
  }

  @Override
  public Traits traits() {
    boolean mayRefuse = file.steps().stream().anyMatch(step -> step.kind() == Step.Kind.STATUS);
    return new Traits(
        mayRefuse ? Traits.Pledge.MOST_CASES : Traits.Pledge.EVERY_CASE,
        checking ? 1 : 0.001,
        checking,
        checking,
        false);
  }

  @Override
  public Hints hints() {
    return hints;
  }

  @Override
  public CodeMap code() {
    return listings;
  }

  Background background(Computes computes) {
    return backgrounds.computeIfAbsent(computes, Background::of);
  }

  List<Stage> active(Variables at) {
    return stages.stream().filter(stage -> stage.step().applies(at)).toList();
  }

  /** Whether an output is final as soon as any block has written it. */
  boolean isIndependent(List<Stage> active) {
    return active.size() == 1
        && !active.getFirst().cooperates()
        && file.rule("y").init() == BufferRule.Init.UNWRITTEN;
  }
}
