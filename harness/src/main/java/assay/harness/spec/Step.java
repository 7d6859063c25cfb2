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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One launch of a call.
 *
 * @param place what messages put before a key of this launch
 * @param cluster empty if the launch gives no size for its clusters
 * @param once whether it prepares the weights, and so is left out of later calls
 */
public record Step(
    String place,
    Code code,
    String name,
    List<Formula> grid,
    List<Formula> block,
    List<Formula> cluster,
    Formula shared,
    List<Parameter> parameters,
    Formula when,
    boolean once) {

  static final List<String> KEYS = List.of("entry", "grid", "block", "cluster", "shared", "args");

  private static final int MAX_ARGUMENTS = 1024;

  static Step read(String place, Code code, Json json) {
    return new Step(
        place,
        code,
        json.require("entry").text().strip(),
        sizes(json.require("grid")),
        sizes(json.require("block")),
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

  /** The kernel's name in the PTX, where C++ may have mangled the one in the file. */
  public String entry() {
    return code.syntax()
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
        .flatMap(
            p ->
                switch (p) {
                  case Parameter.Buffer(String buffer) -> Stream.of(buffer);
                  case Parameter.Tensor(MapRule map) -> Stream.of(map.buffer());
                  default -> Stream.<String>empty();
                })
        .distinct()
        .toList();
  }

  public List<Formula> formulas() {
    var all = new ArrayList<>(List.of(shared, when));
    all.addAll(grid);
    all.addAll(block);
    all.addAll(cluster);
    for (Parameter parameter : parameters) {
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
              place + "args[" + arguments.size() + "]",
              () ->
                  switch (parameter) {
                    case Parameter.Buffer(String buffer) -> pointer(buffer, pointers);
                    case Parameter.Tensor(MapRule map) ->
                        map.argument(pointer(map.buffer(), pointers), at);
                    case Parameter.Literal(Argument value) -> value;
                    case Parameter.Computed(ScalarType type, Formula value) ->
                        type.argument(value.evaluate(at));
                  }));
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
        + (name.matches("[MKNBE]|BITS|GROUP|.*\\.pitch")
            ? "; a size needs its type, as in 'i32:" + name + "'"
            : Text.suggest(name, new TreeSet<>(known)));
  }

  private static Dim3 evaluate(List<Formula> sizes, Variables at) {
    return new Dim3(
        sizes.get(0).evaluate(at), sizes.get(1).evaluate(at), sizes.get(2).evaluate(at));
  }
}
