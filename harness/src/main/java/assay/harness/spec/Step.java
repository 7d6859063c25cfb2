package assay.harness.spec;

import assay.files.formula.Formula;
import assay.files.formula.Variables;
import assay.files.io.Failures;
import assay.files.io.Json;
import assay.ptx.reading.Entries;
import assay.ptx.reading.Mangling;
import assay.reference.BadInputException;
import assay.reference.device.Argument;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.reference.support.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One launch of a call, or one host function that makes its own.
 *
 * @param place what messages put before a key of this launch
 * @param cluster empty if the launch gives no size for its clusters
 * @param once whether it prepares the weights, and so is left out of later calls
 */
public record Step(
    String place,
    Code code,
    Kind kind,
    String name,
    List<Formula> grid,
    List<Formula> block,
    List<Formula> cluster,
    Formula shared,
    List<Parameter> parameters,
    Formula when,
    boolean once) {

  /** The argument through which a host function gets its stream. */
  public static final String STREAM = "stream";

  static final List<String> KEYS =
      List.of("entry", "grid", "block", "cluster", "shared", "args", "call", "returns");
  static final int MAX_ARGUMENTS = 1024;

  private static final List<String> KERNEL_KEYS =
      List.of("entry", "grid", "block", "cluster", "shared");

  /** What {@code name} is. */
  public enum Kind {
    KERNEL,
    /** A host function that returns nothing. */
    VOID,
    /** A host function whose result, unless it is 0, refuses the call. */
    STATUS
  }

  private static Kind kindOf(Json json) {
    if (json.find("call").isEmpty()) {
      if (json.find("returns").isPresent()) {
        throw json.failure("'returns' is for a 'call'");
      }
      return Kind.KERNEL;
    }
    for (String key : KERNEL_KEYS) {
      if (json.find(key).isPresent()) {
        throw json.failure("a 'call' makes its own launches, so it takes no '" + key + "'");
      }
    }
    String returns =
        json.find("returns")
            .map(word -> word.oneOf(new String[] {"void", "status"}))
            .orElse("void");
    return returns.equals("void") ? Kind.VOID : Kind.STATUS;
  }

  static Step read(String place, Code code, Json json) {
    Kind kind = kindOf(json);
    boolean kernel = kind == Kind.KERNEL;
    code.serve(kernel, json);
    List<Formula> one = Collections.nCopies(3, Formula.parse("1"));
    return new Step(
        place,
        code,
        kind,
        json.require(kernel ? "entry" : "call").text().strip(),
        kernel ? sizes(json.require("grid")) : one,
        kernel ? sizes(json.require("block")) : one,
        json.find("cluster").map(Step::sizes).orElse(List.of()),
        json.find("shared").map(Formula::read).orElse(Formula.parse("0")),
        json.require("args").elements(MAX_ARGUMENTS).stream().map(Parameter::read).toList(),
        json.find("when").map(Formula::read).orElse(Formula.parse("1")),
        json.find("once").map(Json::toBoolean).orElse(false));
  }

  private static List<Formula> sizes(Json json) {
    List<Json> given = json.isArray() ? json.elements(3) : List.of(json);
    if (given.isEmpty()) {
      throw json.failure("needs one to three sizes");
    }
    return IntStream.range(0, 3)
        .mapToObj(i -> i < given.size() ? Formula.read(given.get(i)) : Formula.parse("1"))
        .toList();
  }

  public boolean isCall() {
    return kind != Kind.KERNEL;
  }

  public boolean takesStream() {
    return isCall()
        && parameters.stream()
            .flatMap(Parameter::leaves)
            .anyMatch(new Parameter.Buffer(STREAM)::equals);
  }

  /** The kernel's name in the PTX, where C++ may have mangled the one in the file. */
  public String entry() {
    return isCall()
        ? name
        : code.syntax()
            .map(module -> Failures.at(place + "entry", () -> Entries.resolve(name, module)))
            .orElse(name);
  }

  /** The same as C++ writes it, such as {@code gemv<__half, float>}. */
  public String readableEntry() {
    return Mangling.readable(entry());
  }

  /** The buffers that the arguments name, each once, in order. */
  public List<String> buffers() {
    return parameters.stream()
        .flatMap(Parameter::leaves)
        .flatMap(
            p ->
                switch (p) {
                  case Parameter.Buffer(String buffer) -> Stream.of(buffer);
                  case Parameter.Tensor(MapRule map) -> Stream.of(map.buffer());
                  default -> Stream.<String>empty();
                })
        .filter(buffer -> !isCall() || !buffer.equals(STREAM))
        .distinct()
        .toList();
  }

  public List<Formula> formulas() {
    var all = new ArrayList<>(List.of(shared, when));
    all.addAll(grid);
    all.addAll(block);
    all.addAll(cluster);
    for (Parameter parameter : parameters.stream().flatMap(Parameter::leaves).toList()) {
      if (parameter instanceof Parameter.Computed computed) {
        all.add(computed.value());
      } else if (parameter instanceof Parameter.Tensor(MapRule map)) {
        all.addAll(map.formulas());
      }
    }
    return all;
  }

  public boolean applies(Variables at) {
    return Failures.at(place + "when", () -> when.evaluate(at) != 0);
  }

  public Dim3 grid(Variables at) {
    return Failures.at(place + "grid", () -> evaluate(grid, at));
  }

  public Dim3 block(Variables at) {
    return Failures.at(place + "block", () -> evaluate(block, at));
  }

  /** Throws {@link BadInputException} if a buffer is missing, or a value does not fit its type. */
  public Launch launch(Variables at, Map<String, Argument> pointers) {
    var arguments = new ArrayList<Argument>();
    for (Parameter parameter : parameters) {
      arguments.add(
          Failures.at(
              place + "args[" + arguments.size() + "]", () -> valueOf(parameter, at, pointers)));
    }
    var launch =
        new Launch(
            grid(at),
            block(at),
            Failures.at(place + "shared", () -> shared.evaluate(at)),
            arguments);
    return cluster.isEmpty()
        ? launch
        : launch.inClusters(Failures.at(place + "cluster", () -> evaluate(cluster, at)));
  }

  private static Argument valueOf(
      Parameter parameter, Variables at, Map<String, Argument> pointers) {
    return switch (parameter) {
      case Parameter.Buffer(String buffer) -> pointer(buffer, pointers);
      case Parameter.Tensor(MapRule map) -> map.argument(pointer(map.buffer(), pointers), at);
      case Parameter.Literal(_, Argument value) -> value;
      case Parameter.Computed(ScalarType type, Formula value) -> type.argument(value.evaluate(at));
      case Parameter.Struct(List<Parameter> members) ->
          new Argument.Struct(
              members.stream().map(member -> valueOf(member, at, pointers)).toList());
    };
  }

  private static Argument pointer(String name, Map<String, Argument> pointers) {
    Argument pointer = pointers.get(name);
    if (pointer == null) {
      throw new BadInputException(noBuffer(name, pointers.keySet()));
    }
    return pointer;
  }

  static String noBuffer(String name, Set<String> known) {
    return "there is no buffer "
        + Text.quote(name)
        + (name.matches("[MKNBE]|BITS|GROUP|CALL|.*\\.pitch")
            ? "; a size needs its type, as in 'i32:" + name + "'"
            : Text.suggest(name, new TreeSet<>(known)));
  }

  private static Dim3 evaluate(List<Formula> sizes, Variables at) {
    return new Dim3(
        sizes.get(0).evaluate(at), sizes.get(1).evaluate(at), sizes.get(2).evaluate(at));
  }
}
