package assay.files;

import assay.files.internal.io.Failures;
import assay.files.internal.kernel.Description;
import assay.files.internal.kernel.Formula;
import assay.files.internal.kernel.Step;
import assay.files.internal.kernel.Variables;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Launch;
import assay.reference.format.Format;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A kernel.json of one launch: where the code is, how to launch it, and what it claims. */
public final class KernelFile {
  private final Description description;
  private final Step step;

  private KernelFile(Description description) {
    this.description = description;
    step = description.steps().getFirst();
  }

  /**
   * Reads a file, or the kernel.json in a folder.
   *
   * @throws BadInputException if it is broken, has an unknown key, or lists several launches
   */
  public static KernelFile read(Path path) {
    Description description = Description.read(path);
    if (description.steps().size() > 1) {
      throw Failures.bad(description.path(), "launches: only 'fuzz' runs several launches");
    }
    return new KernelFile(description);
  }

  public Path path() {
    return description.path();
  }

  /** The PTX or CUDA file. */
  public Path code() {
    return step.code().path();
  }

  /**
   * The PTX text. A source is compiled at the first call.
   *
   * @throws BadInputException if the file is missing or does not compile
   * @throws assay.reference.CannotCheckException if there is a source, and no nvcc on PATH
   */
  public String ptx() {
    return step.code().ptx();
  }

  /** The kernel's name in {@link #ptx}, where C++ may have mangled the one in the file. */
  public String entry() {
    return step.entry();
  }

  /** The buffers that the arguments name, each once, in order. */
  public List<String> buffers() {
    return step.buffers();
  }

  /** It has no products if the file has no {@code computes}. */
  public Claim claim() {
    return description.claim();
  }

  /** Whether the launch depends on {@code variable}, one of M, K and N. */
  public boolean uses(char variable) {
    return step.formulas().stream().anyMatch(formula -> formula.uses(variable));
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
   * @throws BadInputException if a buffer is missing, or a value does not fit its type
   */
  public Launch launch(long m, long k, long n, Map<String, DeviceBuffer> buffers) {
    var pointers = new HashMap<String, Argument>();
    buffers.forEach((name, buffer) -> pointers.put(name, Argument.pointer(buffer)));
    return step.launch(at(m, k, n), pointers);
  }

  /** BITS and GROUP have a value if the file names only one format. */
  private Variables at(long m, long k, long n) {
    List<Format> formats = claim().computes().stream().map(Computes::format).distinct().toList();
    return new Variables(
        m, k, n, formats.size() == 1 ? Formula.valuesOf(formats.getFirst()) : Map.of());
  }
}
