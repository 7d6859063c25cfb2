package assay.files;

import assay.files.internal.io.Failures;
import assay.files.internal.io.Folders;
import assay.files.internal.io.Json;
import assay.files.internal.io.Text;
import assay.files.internal.kernel.Claims;
import assay.files.internal.kernel.Nvcc;
import assay.files.internal.kernel.Parameter;
import assay.files.internal.kernel.PtxText;
import assay.files.internal.kernel.ScalarType;
import assay.reference.BadInputException;
import assay.reference.Contract;
import assay.reference.Expression;
import assay.reference.FloatType;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.reference.format.Format;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A kernel.json: where a kernel's code is, how to launch it, and what it claims to compute. */
public final class KernelFile {
  /**
   * The product that a kernel claims to compute.
   *
   * @param type the activation type
   */
  public record Computes(Format format, FloatType type, boolean bias, Contract contract) {}

  private static final int NEWEST_VERSION = 1;
  private static final int MAX_ARGUMENTS = 1024;
  private static final List<String> KEYS =
      List.of(
          "ptx",
          "source",
          "arch",
          "entry",
          "grid",
          "block",
          "shared",
          "args",
          "computes",
          "requires",
          "version");

  private final Path path;
  private final Path code;
  private final boolean isSource;
  private final String arch;
  private final String entry;
  private final List<Expression> grid;
  private final List<Expression> block;
  private final Expression shared;
  private final List<Parameter> parameters;
  private final Optional<Computes> computes;
  private final Optional<Expression> requires;
  private @Nullable String ptx;

  private KernelFile(Path path, Json json) {
    json.find("version").ifPresent(version -> version.checkVersion(NEWEST_VERSION));
    json.allowOnly(KEYS);
    this.path = path;
    isSource = json.find("source").isPresent();
    if (isSource == json.find("ptx").isPresent()) {
      throw new BadInputException("give either 'ptx' or 'source'" + (isSource ? ", not both" : ""));
    }
    code =
        json.require("ptx", "source")
            .as(name -> path.resolveSibling(Folders.path(name.strip().replace('\\', '/'))));
    arch = json.find("arch").map(name -> name.as(KernelFile::arch)).orElse("sm_90");
    entry = json.require("entry").text().strip();
    grid = sizes(json.require("grid"));
    block = sizes(json.require("block"));
    shared = json.find("shared").map(KernelFile::size).orElse(Expression.parse("0"));
    parameters =
        json.require("args").elements(MAX_ARGUMENTS).stream()
            .map(arg -> arg.as(Parameter::parse))
            .toList();
    computes = json.find("computes").map(Claims::read);
    requires = json.find("requires").map(KernelFile::condition);
  }

  /**
   * Reads a file, or the kernel.json in a folder.
   *
   * @throws BadInputException if it is broken or has an unknown key
   */
  public static KernelFile read(Path path) {
    Path file = Files.isDirectory(path) ? path.resolve("kernel.json") : path;
    return Failures.at(file, () -> new KernelFile(file, Json.read(file)));
  }

  private static String arch(String name) {
    String lower = name.strip().toLowerCase(Locale.ROOT);
    if (!lower.matches("(sm|compute)_\\d{2,3}[af]?")) {
      throw new BadInputException(Text.quote(name) + " is not an architecture such as sm_80");
    }
    return lower;
  }

  private static List<Expression> sizes(Json json) {
    List<Json> given = json.isArray() ? json.elements(3) : List.of(json);
    if (given.isEmpty()) {
      throw json.failure("needs one to three sizes");
    }
    return IntStream.range(0, 3)
        .mapToObj(i -> i < given.size() ? size(given.get(i)) : Expression.parse("1"))
        .toList();
  }

  /** Scripts write whole numbers as 128.0 too. */
  private static Expression size(Json json) {
    return json.text().strip().matches("\\d+(\\.\\d+|(\\.\\d+)?[eE][-+]?\\d+)")
        ? Expression.parse(Long.toString(json.toLong()))
        : json.as(Expression::parse);
  }

  private static Expression condition(Json json) {
    return json.text().strip().equalsIgnoreCase("true")
        ? Expression.parse("1")
        : json.as(Expression::parse);
  }

  public Path path() {
    return path;
  }

  /** The PTX or CUDA file. */
  public Path code() {
    return code;
  }

  /**
   * The PTX text. A source is compiled at the first call.
   *
   * @throws BadInputException if the file is missing or does not compile
   * @throws CannotCheckException if there is a source, and no nvcc on PATH
   */
  public synchronized String ptx() {
    if (ptx == null) {
      if (!Files.isRegularFile(code)) {
        throw Failures.bad(path, (isSource ? "source" : "ptx") + ": there is no file " + code);
      }
      ptx = isSource ? Nvcc.compile(code, arch) : Failures.at(code, () -> PtxText.read(code));
    }
    return ptx;
  }

  /** The kernel's name in {@link #ptx}, where C++ may have mangled the one in the file. */
  public String entry() {
    String text = ptx();
    return Failures.at(path + ": entry", () -> PtxText.resolve(entry, text));
  }

  /** Always three sizes. */
  public List<Expression> grid() {
    return grid;
  }

  /** Always three sizes. */
  public List<Expression> block() {
    return block;
  }

  /** The bytes of dynamic shared memory. */
  public Expression shared() {
    return shared;
  }

  /** The buffers that the arguments name, each once, in order. */
  public List<String> buffers() {
    return parameters.stream()
        .flatMap(
            parameter ->
                parameter instanceof Parameter.Buffer(String name)
                    ? Stream.of(name)
                    : Stream.<String>empty())
        .distinct()
        .toList();
  }

  public Optional<Computes> computes() {
    return computes;
  }

  public Optional<Expression> requires() {
    return requires;
  }

  /** Whether the launch depends on {@code variable}, one of M, K and N. */
  public boolean uses(char variable) {
    return Stream.of(grid, block, List.of(shared))
            .flatMap(List::stream)
            .anyMatch(size -> size.uses(variable))
        || parameters.stream()
            .anyMatch(
                p -> p instanceof Parameter.Computed computed && computed.value().uses(variable));
  }

  /** Whether {@code requires} holds. The format's own steps in K and N are not looked at. */
  public boolean accepts(long m, long k, long n) {
    return requires.isEmpty()
        || Failures.at(path + ": requires", () -> requires.get().evaluate(m, k, n) != 0);
  }

  /**
   * The launch for one shape.
   *
   * @throws BadInputException if a buffer is missing, or a value does not fit its type
   */
  public Launch launch(long m, long k, long n, Map<String, DeviceBuffer> buffers) {
    var arguments = new ArrayList<Argument>();
    for (Parameter parameter : parameters) {
      arguments.add(
          Failures.at(
              path + ": args[" + arguments.size() + "]",
              () ->
                  switch (parameter) {
                    case Parameter.Buffer(String name) -> pointer(name, buffers);
                    case Parameter.Literal(Argument value) -> value;
                    case Parameter.Computed(ScalarType type, Expression value) ->
                        type.argument(value.evaluate(m, k, n));
                  }));
    }
    return new Launch(
        Failures.at(path + ": grid", () -> evaluate(grid, m, k, n)),
        Failures.at(path + ": block", () -> evaluate(block, m, k, n)),
        Failures.at(path + ": shared", () -> shared.evaluate(m, k, n)),
        arguments);
  }

  private static Argument pointer(String name, Map<String, DeviceBuffer> buffers) {
    DeviceBuffer buffer = buffers.get(name);
    if (buffer == null) {
      throw new BadInputException(
          "there is no buffer "
              + Text.quote(name)
              + (name.matches("[MKN]")
                  ? "; a size needs its type, as in 'i32:" + name + "'"
                  : Text.suggest(name, new TreeSet<>(buffers.keySet()))));
    }
    return Argument.pointer(buffer);
  }

  private static Dim3 evaluate(List<Expression> sizes, long m, long k, long n) {
    return new Dim3(
        sizes.get(0).evaluate(m, k, n),
        sizes.get(1).evaluate(m, k, n),
        sizes.get(2).evaluate(m, k, n));
  }
}
