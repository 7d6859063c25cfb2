package assay.harness.kernel;

import assay.files.Computes;
import assay.files.formula.Formula;
import assay.files.formula.Variables;
import assay.files.io.Failures;
import assay.harness.Dice;
import assay.harness.Job;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.harness.spec.BufferRule;
import assay.harness.spec.Description;
import assay.harness.spec.Operand;
import assay.harness.spec.Step;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Launch;
import assay.reference.format.part.Part;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The buffers of one case on a device, laid out as kernel.json allows. */
final class Memory implements AutoCloseable {
  /** Gaps add at most about this many elements to a buffer. */
  private static final long GAP_ELEMENTS = 1 << 19;

  /** The buffers that may be a null pointer. */
  private static final List<String> OPTIONAL =
      Stream.concat(Operand.NAMES.stream(), Stream.of(Job.X_SCALES)).toList();

  private final Store store;
  private final int lane;
  private final List<Region> owned = new ArrayList<>();
  private final Description file;
  private final Map<String, Region> regions = new LinkedHashMap<>();
  private final Map<String, Argument> pointers = new HashMap<>();
  private final Variables variables;
  private boolean callBegun;

  /**
   * Throws {@link CannotCheckException} if the device has no room.
   *
   * @param beside the buffers of a call that this one overlaps, whose shared scratch it uses too
   */
  Memory(Store store, Description file, Job job, @Nullable Memory beside) {
    this.store = store;
    lane =
        beside != null
            ? 1 - beside.lane
            : file.concurrent() ? Dice.of(job.setup().seed(), -4).below(2) : 0;
    this.file = file;
    long inputs = job.calls().getFirst().x().shape().size(0);
    variables = variables(file, job.computes(), job.sizes(), job.setup(), lane);
    var operands = new ArrayList<>(Operand.of(job.computes(), variables, inputs));
    for (String name : file.rules().keySet()) {
      file.scratchBytes(name, variables)
          .ifPresent(
              bytes -> operands.add(new Operand(name, DType.U8, 1, bytes, Part.Columns.NOWHERE)));
    }
    OPTIONAL.forEach(name -> pointers.put(name, Argument.int64(0)));
    try {
      for (Operand operand : operands) {
        String name = operand.name();
        long pitch = variables.named().getOrDefault(name + ".pitch", operand.length());
        BufferRule rule = file.rule(name);
        Region region;
        if (beside != null && rule.shared()) {
          region = beside.region(name);
        } else {
          region =
              new Region(store, operand, rule.bytes() != null, pitch, offset(name, job.setup()));
          owned.add(region);
        }
        regions.put(name, region);
        pointers.put(name, region.pointer());
      }
    } catch (CannotCheckException e) {
      close();
      throw e;
    }
  }

  static Variables variables(Description file, Computes computes, Sizes sizes, Setup setup) {
    return variables(file, computes, sizes, setup, 0);
  }

  private static Variables variables(
      Description file, Computes computes, Sizes sizes, Setup setup, int lane) {
    var named = new HashMap<>(Formula.valuesOf(computes.format()));
    named.put("CALL", (long) lane);
    named.put("B", (long) sizes.pairs());
    named.put("E", (long) sizes.matrices());
    var shape = new Variables(sizes.m(), sizes.k(), sizes.n(), Map.copyOf(named));
    OPTIONAL.forEach(name -> named.put(name + ".pitch", 0L));
    for (Operand operand : Operand.of(computes, shape, sizes.pairs())) {
      String place = file.path() + ": buffers." + operand.name() + ".pitch";
      named.put(
          operand.name() + ".pitch",
          Failures.at(place, () -> pitch(operand, file.rule(operand.name()), shape, setup)));
    }
    return new Variables(sizes.m(), sizes.k(), sizes.n(), named);
  }

  private static long pitch(Operand operand, BufferRule rule, Variables shape, Setup setup) {
    Formula fixed = rule.pitch();
    if (fixed != null) {
      long pitch = fixed.evaluate(shape);
      if (pitch < operand.length() || pitch > Integer.MAX_VALUE) {
        throw new BadInputException(
            "is %s at M = %s, K = %s, N = %s, where a row has %s elements"
                .formatted(pitch, shape.m(), shape.k(), shape.n(), operand.length()));
      }
      return pitch;
    }
    int multiple = Math.max(rule.pitchMultiple(), 1);
    Dice dice = Dice.of(setup.seed(), operand.name().hashCode());
    long pitch = operand.length();
    if (setup.padded() && rule.pitchMultiple() > 0 && dice.percent(80)) {
      int gap =
          dice.logUniform(Math.clamp(GAP_ELEMENTS / operand.rows(), 1, dice.oneOf(8, 64, 1 << 17)));
      // Real pitches are often round, which opens a kernel's fast path to a ragged row.
      pitch = dice.percent(40) ? roundUp(pitch + 1, Integer.highestOneBit(gap)) : pitch + gap;
    }
    return roundUp(pitch, multiple);
  }

  private static long roundUp(long value, long multiple) {
    return Math.ceilDiv(value, multiple) * multiple;
  }

  private int offset(String name, Setup setup) {
    int align = file.rule(name).align();
    Dice dice = Dice.of(~setup.seed(), name.hashCode());
    int choices = BufferRule.FULL_ALIGNMENT / align - 1;
    return setup.misaligned() && choices > 0 && dice.percent(65)
        ? align * dice.logUniform(choices)
        : 0;
  }

  Variables variables() {
    return variables;
  }

  /** Which of two calls that may overlap this is, and so which stream it gets. */
  int lane() {
    return lane;
  }

  /** Whether this step, which is next, is the first of the call proper. */
  boolean opensCall(Step step) {
    boolean opens = !callBegun && !step.once();
    callBegun |= opens;
    return opens;
  }

  /** What the kernel ahead of a call may still be using. */
  List<DeviceBuffer> inUseAhead() {
    return buffers(region -> file.isInUseAhead(region.operand.name()));
  }

  /** What the caller's own kernels write before a call, and use again after it. */
  List<DeviceBuffer> ofTheCaller() {
    return buffers(region -> !region.isScratch() && file.isInUseAhead(region.operand.name()));
  }

  /** Those that have a part for each column of the product. */
  List<DeviceBuffer> ofColumns() {
    return buffers(region -> region.operand.columns() != Part.Columns.NOWHERE);
  }

  private List<DeviceBuffer> buffers(Predicate<Region> chosen) {
    return regions.values().stream().filter(chosen).map(region -> region.buffer).toList();
  }

  Launch launch(Step step) {
    return step.launch(variables, pointers);
  }

  Launch launch(Step step, long stream) {
    var all = new HashMap<>(pointers);
    if (step.isCall()) {
      all.put(Step.STREAM, Argument.int64(stream));
    }
    return step.launch(variables, all);
  }

  Region region(String name) {
    return Objects.requireNonNull(regions.get(name), name);
  }

  Collection<Region> regions() {
    return regions.values();
  }

  boolean isClearedForEachCall() {
    return regions.keySet().stream()
        .anyMatch(name -> file.rule(name).init() == BufferRule.Init.ZERO);
  }

  /** Clears what the host clears before a call. */
  void prepare(boolean firstCall) {
    callBegun = false;
    regions.forEach(
        (name, region) -> {
          BufferRule.Init init = file.rule(name).init();
          if (init == BufferRule.Init.ZERO || (init == BufferRule.Init.ZERO_ONCE && firstCall)) {
            region.fill((byte) 0);
          }
        });
  }

  @Override
  public void close() {
    owned.forEach(region -> store.free(region.buffer));
  }
}
