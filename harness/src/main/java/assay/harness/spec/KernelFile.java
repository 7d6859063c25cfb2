package assay.harness.spec;

import assay.files.Claim;
import assay.files.Computes;
import assay.files.formula.Formula;
import assay.files.formula.Variables;
import assay.files.io.Failures;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.DeviceLimits;
import assay.reference.device.Launch;
import assay.reference.format.Format;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A kernel.json: where the code is, how to launch it, and what it claims. Where it lists several
 * launches, what concerns a single one is answered for the first; {@link #launches} gives the rest.
 */
public final class KernelFile {
  private final Description description;
  private final Step step;
  private final Map<String, Long> values;

  private KernelFile(Description description, Step step, Map<String, Long> values) {
    this.description = description;
    this.step = step;
    this.values = values;
  }

  /**
   * Reads a file, or the kernel.json in a folder.
   *
   * @throws assay.reference.BadInputException if it is broken or has an unknown key
   */
  public static KernelFile read(Path path) {
    Description description = Description.read(path);
    if (description.hasCalls()) {
      throw Failures.bad(
          description.path(),
          "has a 'call', whose launches only its host code knows; use 'assay fuzz' or 'assay exec'");
    }
    List<Format> formats =
        description.claim().computes().stream().map(Computes::format).distinct().toList();
    Map<String, Long> values =
        formats.size() == 1 ? Formula.valuesOf(formats.getFirst()) : Map.of();
    return new KernelFile(description, description.steps().getFirst(), values);
  }

  /** Gives values to names in expressions, such as {@code B}, {@code GROUP} and {@code x.pitch}. */
  public KernelFile with(Map<String, Long> named) {
    var all = new HashMap<>(values);
    all.putAll(named);
    return new KernelFile(description, step, all);
  }

  /** See {@link Code#suit}. */
  public void suit(DeviceLimits device) {
    description.codes().forEach(code -> code.suit(device, true));
  }

  /** The launches whose {@code when} holds, in order, each as a file of its own. */
  public List<KernelFile> launches(long m, long k, long n) {
    return description.steps().stream()
        .filter(each -> each.applies(at(m, k, n)))
        .map(each -> new KernelFile(description, each, values))
        .toList();
  }

  /** The size of a scratch buffer; nothing for any other. */
  public Optional<Long> scratchBytes(String buffer, long m, long k, long n) {
    return description.scratchBytes(buffer, at(m, k, n));
  }

  /** Whether a claimed product lacks this buffer, so that it may be a null pointer. */
  public boolean isOptional(String buffer) {
    return description.optionalBuffers().contains(buffer);
  }

  /** Whether the host clears a buffer before the first call. */
  public boolean startsZeroed(String buffer) {
    return description.rule(buffer).init() != BufferRule.Init.UNWRITTEN;
  }

  /** See {@link Description#isInUseAhead}. */
  public boolean isInUseAhead(String buffer) {
    return description.isInUseAhead(buffer);
  }

  /** Whether this launch prepares the weights, and has ended before any call starts. */
  public boolean isOnce() {
    return step.once();
  }

  public Path path() {
    return description.path();
  }

  public Code code() {
    return step.code();
  }

  /**
   * The PTX text. A source is compiled at the first call.
   *
   * @throws assay.reference.BadInputException if the file is missing or does not compile
   * @throws assay.reference.CannotCheckException if there is a source, and no nvcc on PATH
   */
  public String ptx() {
    return step.code().ptx();
  }

  /** The kernel's name in {@link #ptx}, where C++ may have mangled the one in the file. */
  public String entry() {
    return step.entry();
  }

  /** The buffers that any launch names, each once, in order. */
  public List<String> buffers() {
    return description.steps().stream()
        .flatMap(each -> each.buffers().stream())
        .distinct()
        .toList();
  }

  /** It has no products if the file has no {@code computes}. */
  public Claim claim() {
    return description.claim();
  }

  /** Whether a launch or a scratch buffer depends on {@code variable}, one of M, K and N. */
  public boolean uses(char variable) {
    return Stream.concat(
            description.steps().stream().flatMap(each -> each.formulas().stream()),
            description.rules().values().stream().flatMap(rule -> Stream.ofNullable(rule.bytes())))
        .anyMatch(formula -> formula.uses(variable));
  }

  /** Whether {@code requires} holds. The format's own steps in K and N are not looked at. */
  public boolean accepts(long m, long k, long n) {
    return Failures.at(
        path() + ": requires",
        () ->
            claim().requires().stream()
                .allMatch(text -> Formula.parse(text).evaluate(at(m, k, n)) != 0));
  }

  /**
   * The launch for one shape.
   *
   * @throws assay.reference.BadInputException if a buffer is missing that every claimed product
   *     has, or a value does not fit its type
   */
  public Launch launch(long m, long k, long n, Map<String, DeviceBuffer> buffers) {
    var pointers = new HashMap<String, Argument>();
    description.optionalBuffers().forEach(name -> pointers.put(name, Argument.int64(0)));
    buffers.forEach((name, buffer) -> pointers.put(name, Argument.pointer(buffer)));
    return step.launch(at(m, k, n), pointers);
  }

  private Variables at(long m, long k, long n) {
    var named = new HashMap<>(values);
    named.putIfAbsent("CALL", 0L);
    return new Variables(m, k, n, named);
  }
}
