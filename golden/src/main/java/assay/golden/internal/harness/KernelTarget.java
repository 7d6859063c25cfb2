package assay.golden.internal.harness;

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
import assay.golden.fuzz.KernelCode;
import assay.golden.internal.generate.Sizes;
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
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The kernels of a kernel.json, on the simulator or on a GPU. */
public final class KernelTarget implements Target {
  /** Each instruction has three paths: it ran, its guard was false, and it split a warp. */
  static final int PATHS_PER_INSTRUCTION = 3;

  private static final Pattern COMPARED =
      Pattern.compile("\\bsetp\\.\\w+\\.[sub]\\d+\\s[^;]*,\\s*(-?\\d{1,9})\\s*;");
  private static final Pattern LITERAL = Pattern.compile("[,+]\\s*(-?\\d{1,9})\\s*[;,\\]]");
  private static final Pattern FLOAT = Pattern.compile("\\b0[fF](\\p{XDigit}{8})\\b");
  private static final Pattern SHORT =
      Pattern.compile(
          "\\b(?:setp\\.\\w+|mov)\\.[sub]16\\s[^;]*,\\s*(-?\\d{3,5}|0x\\p{XDigit}{3,4})U?\\s*;");
  private static final Pattern VARIABLE =
      Pattern.compile(
          "(?m)^\\s*(?:\\.(?:visible|weak|common)\\s+)?\\.global\\s[^;=\\[]*?([\\w$%]+)\\s*[;=\\[]");
  private static final Pattern COOPERATES =
      Pattern.compile(
          "^(atom|red)\\.(?!.*shared)|^(membar|fence)\\.(?!.*cta)|^(ld|st)\\.(?!.*shared).*(volatile|relaxed|acquire|release|mmio)");

  /**
   * A launch, and what is known of its kernel.
   *
   * @param firstPath the number of its first instruction's first path
   * @param cooperates whether its blocks may exchange data
   */
  record Stage(
      Step step,
      String entry,
      List<KernelInfo.Instruction> instructions,
      int firstPath,
      boolean cooperates) {}

  final Description file;
  final List<Stage> stages = new ArrayList<>();

  /** Whether the code has variables, which would carry one case's state into the next. */
  final boolean stateful;

  private final Supplier<Device> devices;
  private final boolean checking;
  private final List<Long> landmarks = new ArrayList<>();
  private final Set<Integer> floatBits = new TreeSet<>();
  private final Set<Integer> shortBits = new TreeSet<>();
  private final List<Comparisons> comparisons = new ArrayList<>();
  private final List<Formula> hostComparisons = new ArrayList<>();

  public KernelTarget(Path path, Supplier<Device> devices) {
    this.devices = devices;
    file = Description.read(path);
    file.checkAgainstClaim();
    List<Code> codes = file.steps().stream().map(Step::code).distinct().toList();
    stateful = codes.stream().anyMatch(code -> usesVariables(code.ptx()));
    try (Device device = devices.get()) {
      checking = device instanceof CheckingDevice;
      var modules = new HashMap<Code, PtxModule>();
      for (Step step : file.steps()) {
        PtxModule module = modules.computeIfAbsent(step.code(), code -> load(device, code));
        addStage(step, device, module.kernel(step.entry()));
        comparisons.add(
            new Comparisons(
                step.code().ptx(), step.entry(), step.parameters(), step.grid(), step.block()));
      }
    }
    file.steps()
        .forEach(
            step ->
                step.formulas().forEach(formula -> hostComparisons.addAll(formula.differences())));
    var thresholds = new TreeSet<Long>();
    for (Code code : codes) {
      thresholds.addAll(numbers(COMPARED, code.ptx()));
      FLOAT
          .matcher(code.ptx())
          .results()
          .forEach(match -> floatBits.add(Integer.parseUnsignedInt(match.group(1), 16)));
      SHORT
          .matcher(code.ptx())
          .results()
          .forEach(match -> shortBits.add(integer(match.group(1)) & 0xffff));
      landmarks.addAll(checking ? Set.of() : numbers(LITERAL, code.ptx()));
    }
    file.steps()
        .forEach(
            step -> step.formulas().forEach(formula -> thresholds.addAll(formula.constants())));
    // What the code compares with is as likely as all its other numbers together.
    for (int copies = 1 + landmarks.size() / Math.max(thresholds.size(), 1); copies > 0; copies--) {
      landmarks.addAll(thresholds);
    }
  }

  static PtxModule load(Device device, Code code) {
    return device.load(code.name(), code.ptx());
  }

  private static Set<Long> numbers(Pattern pattern, String ptx) {
    return pattern
        .matcher(ptx)
        .results()
        .map(match -> Long.parseLong(match.group(1)))
        .collect(Collectors.toSet());
  }

  /** Some headers declare variables that no code uses. */
  private static boolean usesVariables(String ptx) {
    return VARIABLE
        .matcher(ptx)
        .results()
        .anyMatch(
            match -> ptx.indexOf(match.group(1), match.end()) >= 0 || match.group().contains(","));
  }

  private static int integer(String text) {
    return text.startsWith("0x") ? Integer.decode(text) : Integer.parseInt(text);
  }

  private void addStage(Step step, Device device, Kernel kernel) {
    List<KernelInfo.Instruction> instructions = List.of();
    if (device instanceof CheckingDevice checker) {
      KernelInfo info = checker.describe(kernel);
      checkParameters(step, info.parameterBytes());
      instructions = info.instructions();
      landmarks.addAll(info.constants());
    }
    int firstPath = 0;
    for (Stage earlier : stages) {
      if (earlier.step.code().equals(step.code()) && earlier.entry.equals(kernel.name())) {
        firstPath = earlier.firstPath;
        break;
      }
      firstPath =
          Math.max(
              firstPath, earlier.firstPath + PATHS_PER_INSTRUCTION * earlier.instructions.size());
    }
    boolean cooperates = instructions.stream().anyMatch(i -> COOPERATES.matcher(i.opcode()).find());
    stages.add(new Stage(step, kernel.name(), instructions, firstPath, cooperates));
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
  public boolean mustAccept() {
    return true;
  }

  @Override
  public List<Long> landmarks() {
    return landmarks;
  }

  @Override
  public List<Float> numbers(FloatType type) {
    Stream<Float> narrow =
        type == FloatType.F32 ? Stream.empty() : shortBits.stream().map(type::decode);
    return Stream.concat(floatBits.stream().map(Float::intBitsToFloat), narrow)
        .filter(number -> number != 0 && Math.abs(number) <= type.maxFinite())
        .toList();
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

  List<Stage> active(Variables at) {
    return stages.stream().filter(stage -> stage.step.applies(at)).toList();
  }

  /** Whether an output is final as soon as any block has written it. */
  boolean isIndependent(List<Stage> active) {
    return active.size() == 1
        && !active.getFirst().cooperates
        && file.rule("y").init() == BufferRule.Init.UNWRITTEN;
  }

  /** Which launches run, their blocks, and the rough size of their grids. */
  @Override
  public String dispatch(Computes computes, Sizes sizes) {
    Variables at = Memory.variables(file, computes, sizes, Setup.PLAIN);
    var summary = new StringJoiner(" ", "[", "]");
    for (Stage stage : active(at)) {
      summary.add(stage.entry);
      summary.add(stage.step.block(at).toString());
      Dim3 grid = stage.step.grid(at);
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
    long blocks = active.stream().mapToLong(stage -> stage.step.grid(at).count()).max().orElse(1);
    // A column of [K, N] has an element on every page, so only a few of them can be written.
    boolean anyValues = isIndependent(active) && computes.format().layout() == Layout.NK;
    return Optional.of(new Sampling(Math.max(blocks, 1), anyValues));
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
    for (Stage stage : stages.stream().filter(stage -> seen.add(stage.firstPath)).toList()) {
      var idle = new BitSet();
      for (int i = 0; i < stage.instructions.size(); i++) {
        int path = stage.firstPath + PATHS_PER_INSTRUCTION * i;
        // A branch that is never taken has still been executed.
        boolean passedBy =
            paths.get(path + 1)
                && stage.instructions.get(i).category() == KernelInfo.Category.CONTROL;
        idle.set(i, !paths.get(path) && !passedBy);
        (idle.get(i) ? missedLines : reachedLines).add(stage.instructions.get(i).line());
      }
      for (int from = idle.nextSetBit(0);
          from >= 0;
          from = idle.nextSetBit(idle.nextClearBit(from))) {
        int count = idle.nextClearBit(from) - from;
        missed.add(
            stage.instructions.get(from).line()
                + (count == 1 ? "" : " and the next " + (count - 1)));
      }
    }
    int reached = reachedLines.size();
    return new Coverage(
        "instructions", reached, reached + missedLines.size(), missed, reachedLines, missedLines);
  }
}
