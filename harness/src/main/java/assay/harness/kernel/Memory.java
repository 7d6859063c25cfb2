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
import assay.reference.device.CheckingDevice;
import assay.reference.device.Device;
import assay.reference.device.Launch;
import assay.reference.format.part.Part;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The buffers of one case on a device, laid out as kernel.json allows. */
final class Memory implements AutoCloseable {
  /** Gaps add at most about this many elements to a buffer. */
  private static final long GAP_ELEMENTS = 1 << 19;

  /** The buffers that may be a null pointer. */
  private static final List<String> OPTIONAL =
      Stream.concat(Operand.NAMES.stream(), Stream.of(Job.X_SCALES)).toList();

  private final Device device;
  private final Description file;
  private final Map<String, Region> regions = new LinkedHashMap<>();
  private final Map<String, Argument> pointers = new HashMap<>();
  private final Variables variables;
  private boolean callBegun;

  /** Throws {@link CannotCheckException} if the device has no room. */
  Memory(Device device, Description file, Job job) {
    this.device = device;
    this.file = file;
    long inputs = job.calls().getFirst().x().shape().size(0);
    variables = variables(file, job.computes(), job.sizes(), job.setup());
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
        boolean scratch = file.scratchBytes(name, variables).isPresent();
        var region = new Region(device, operand, pitch, offset(name, job.setup()), scratch);
        regions.put(name, region);
        pointers.put(name, region.pointer());
      }
    } catch (CannotCheckException e) {
      close();
      throw e;
    }
  }

  static Variables variables(Description file, Computes computes, Sizes sizes, Setup setup) {
    var named = new HashMap<>(Formula.valuesOf(computes.format()));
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

  /** The next launch. The first of a call that is not {@code once} may overlap unknown work. */
  Launch start(Step step) {
    if (!callBegun && !step.once() && device instanceof CheckingDevice checker) {
      checker.assumeLaunchAhead(
          regions.values().stream()
              .filter(region -> file.isInUseAhead(region.operand.name()))
              .map(region -> region.buffer)
              .toList());
    }
    callBegun |= !step.once();
    return step.launch(variables, pointers);
  }

  Region region(String name) {
    return Objects.requireNonNull(regions.get(name), name);
  }

  Collection<Region> regions() {
    return regions.values();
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
    regions.values().forEach(region -> region.buffer.close());
  }
}
