package assay.golden.internal.harness.kernel;

import assay.files.Claim;
import assay.files.Computes;
import assay.files.internal.io.Failures;
import assay.files.internal.kernel.BufferRule;
import assay.files.internal.kernel.Code;
import assay.files.internal.kernel.Description;
import assay.files.internal.kernel.Formula;
import assay.files.internal.kernel.Parameter;
import assay.files.internal.kernel.Step;
import assay.files.internal.kernel.Variables;
import assay.golden.fuzz.Coverage;
import assay.golden.internal.generate.Sizes;
import assay.golden.internal.harness.Setup;
import assay.golden.internal.harness.Target;
import assay.golden.internal.result.KernelCode;
import assay.reference.FloatType;
import assay.reference.device.CheckingDevice;
import assay.reference.device.CodeLine;
import assay.reference.device.Device;
import assay.reference.device.Dim3;
import assay.reference.device.Kernel;
import assay.reference.device.KernelInfo;
import assay.reference.device.PtxModule;
import assay.reference.format.Layout;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The kernels of a kernel.json, on the simulator or on a GPU. */
public final class KernelTarget implements Target {

  private static final Pattern VARIABLE =
      Pattern.compile(
          "(?m)^\\s*(?:\\.(?:visible|weak|common)\\s+)?\\.global\\s[^;=\\[]*?([\\w$%]+)\\s*[;=\\[]");

  final Description file;
  final List<Stage> stages = new ArrayList<>();

  /** Whether the code has variables, which would carry one case's state into the next. */
  final boolean stateful;

  /** What the simulator says that it could not check. Sessions add to it. */
  final Set<String> unchecked = new ConcurrentSkipListSet<>();

  private final Supplier<Device> devices;
  private final Map<Computes, Background> backgrounds = new ConcurrentHashMap<>();
  private final boolean checking;
  private final CodeNumbers numbers;
  private final List<Comparisons> comparisons = new ArrayList<>();
  private final List<Formula> hostComparisons;

  public KernelTarget(Path path, Supplier<Device> devices) {
    this.devices = devices;
    file = Description.read(path);
    file.checkAgainstClaim();
    List<Code> codes = file.steps().stream().map(Step::code).distinct().toList();
    stateful = codes.stream().anyMatch(code -> usesVariables(code.ptx()));
    var constants = new ArrayList<Long>();
    try (Device device = devices.get()) {
      checking = device instanceof CheckingDevice;
      var modules = new HashMap<Code, PtxModule>();
      for (Step step : file.steps()) {
        Kernel kernel =
            modules.computeIfAbsent(step.code(), code -> load(device, code)).kernel(step.entry());
        List<KernelInfo.Instruction> instructions = List.of();
        if (device instanceof CheckingDevice checker) {
          KernelInfo info = checker.describe(kernel);
          checkParameters(step, info.parameterBytes());
          instructions = info.instructions();
          constants.addAll(info.constants());
        }
        stages.add(Stage.after(stages, step, kernel.name(), instructions));
        comparisons.add(
            new Comparisons(
                step.code().ptx(), step.entry(), step.parameters(), step.grid(), step.block()));
      }
    }
    if (!checking) {
      codes.forEach(code -> constants.addAll(CodeNumbers.literals(code.ptx())));
    }
    List<Formula> formulas =
        file.steps().stream().flatMap(step -> step.formulas().stream()).toList();
    hostComparisons = formulas.stream().flatMap(formula -> formula.differences().stream()).toList();
    numbers = new CodeNumbers(codes, formulas, constants);
  }

  static PtxModule load(Device device, Code code) {
    return device.load(code.name(), code.ptx());
  }

  /** Some headers declare variables that no code uses. */
  private static boolean usesVariables(String ptx) {
    return VARIABLE
        .matcher(ptx)
        .results()
        .anyMatch(
            match -> ptx.indexOf(match.group(1), match.end()) >= 0 || match.group().contains(","));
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
      int bytes =
          switch (given.get(i)) {
            case Parameter.Buffer _ -> Long.BYTES;
            case Parameter.Literal literal -> literal.value().bytes().length;
            case Parameter.Computed computed -> computed.type().argument(0).bytes().length;
          };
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
  public Session open() {
    return new KernelSession(this, devices.get());
  }

  @Override
  public double workPerTerm() {
    return checking ? 1 : 0.001;
  }

  @Override
  public boolean isParallel() {
    return checking;
  }

  @Override
  public boolean countsSteps() {
    return checking;
  }

  @Override
  public List<String> entries() {
    return stages.stream().map(stage -> stage.step().readableEntry()).distinct().toList();
  }

  @Override
  public List<String> unchecked() {
    return List.copyOf(unchecked);
  }

  @Override
  public boolean mustAccept() {
    return true;
  }

  @Override
  public List<Long> landmarks() {
    return numbers.landmarks();
  }

  @Override
  public List<Float> numbers(FloatType type) {
    return numbers.floats(type);
  }

  @Override
  public boolean remembers() {
    return stateful || file.rules().values().stream().anyMatch(rule -> rule.bytes() != null);
  }

  @Override
  public List<ToIntFunction<Sizes>> comparisons(Computes computes, Sizes near) {
    Map<String, Long> named = Memory.variables(file, computes, near, Setup.PLAIN).named();
    Stream<ToIntFunction<Sizes>> onHost =
        hostComparisons.stream()
            .map(difference -> difference.bind(named))
            .map(difference -> sizes -> Long.signum(Comparisons.valueAt(difference, sizes)));
    return Stream.concat(onHost, comparisons.stream().flatMap(each -> each.signs(named).stream()))
        .toList();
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

  /** Which launches run, their blocks, and the rough size of their grids. */
  @Override
  public String dispatch(Computes computes, Sizes sizes) {
    Variables at = Memory.variables(file, computes, sizes, Setup.PLAIN);
    var summary = new StringJoiner(" ", "[", "]");
    for (Stage stage : active(at)) {
      summary.add(stage.entry());
      summary.add(stage.step().block(at).toString());
      Dim3 grid = stage.step().grid(at);
      LongStream.of(grid.x(), grid.y(), grid.z())
          .forEach(size -> summary.add(Integer.toString(Long.numberOfLeadingZeros(size) / 2)));
    }
    return summary.toString();
  }

  @Override
  public Optional<Sampling> sampling(Computes computes, Sizes sizes) {
    if (!checking) {
      return Optional.empty();
    }
    Variables at = Memory.variables(file, computes, sizes, Setup.PLAIN);
    List<Stage> active = active(at);
    var blocks = new Blocks(active, at, isIndependent(active));
    // A column of [K, N] has an element on every page, so only a few of them can be written.
    boolean anyValues = isIndependent(active) && computes.format().layout() == Layout.NK;
    return Optional.of(new Sampling(blocks::share, anyValues));
  }

  @Override
  public List<KernelCode> code() {
    return file.steps().stream()
        .map(Step::code)
        .distinct()
        .map(code -> new KernelCode(code.name(), code.path(), code.ptx()))
        .toList();
  }

  @Override
  public Coverage coverage(BitSet paths) {
    var reachedLines = new ArrayList<CodeLine>();
    var missedLines = new ArrayList<CodeLine>();
    var missed = new ArrayList<String>();
    var seen = new HashSet<Integer>();
    for (Stage stage : stages.stream().filter(stage -> seen.add(stage.firstPath())).toList()) {
      BitSet idle = stage.neverExecuted(paths);
      for (int i = 0; i < stage.instructions().size(); i++) {
        (idle.get(i) ? missedLines : reachedLines).add(stage.instructions().get(i).line());
      }
      for (int from = idle.nextSetBit(0);
          from >= 0;
          from = idle.nextSetBit(idle.nextClearBit(from))) {
        int count = idle.nextClearBit(from) - from;
        missed.add(
            stage.instructions().get(from).line()
                + (count == 1 ? "" : " and the next " + (count - 1)));
      }
    }
    int reached = reachedLines.size();
    return new Coverage(
        "instructions", reached, reached + missedLines.size(), missed, reachedLines, missedLines);
  }
}
