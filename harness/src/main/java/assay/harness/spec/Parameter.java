package assay.harness.spec;

import assay.files.formula.Formula;
import assay.files.io.Json;
import assay.reference.BadInputException;
import assay.reference.device.Argument;
import assay.reference.device.TensorMap;
import assay.reference.support.Text;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** One of kernel.json's {@code args}. */
public sealed interface Parameter {
  static Parameter read(Json json) {
    if (!json.isObject()) {
      return json.as(Parameter::parse);
    }
    json.allowOnly(List.of("tensor_map", "struct"));
    Json fields = json.find("struct").orElse(null);
    if (fields == null) {
      return new Tensor(MapRule.read(json.require("tensor_map")));
    }
    List<Parameter> members =
        fields.elements(Step.MAX_ARGUMENTS).stream().map(Parameter::read).toList();
    if (members.isEmpty()
        || json.find("tensor_map").isPresent()
        || members.stream().anyMatch(Tensor.class::isInstance)) {
      throw fields.failure("needs at least one member, and can hold no tensor_map");
    }
    return new Struct(members);
  }

  /** Itself, or all that a struct holds, in order. */
  default Stream<Parameter> leaves() {
    return this instanceof Struct(List<Parameter> members)
        ? members.stream().flatMap(Parameter::leaves)
        : Stream.of(this);
  }

  /** A value of its size and layout, in which the bytes of floats and of padding alone are zero. */
  default Argument outline() {
    return switch (this) {
      case Buffer _ -> Argument.int64(-1);
      case Literal literal -> literal.type().outline();
      case Computed computed -> computed.type().outline();
      case Tensor _ ->
          new Argument.Struct(
              Collections.nCopies(TensorMap.BYTES / Long.BYTES, Argument.int64(-1)));
      case Struct(List<Parameter> members) ->
          new Argument.Struct(members.stream().map(Parameter::outline).toList());
    };
  }

  /** A buffer's name, or a type, a colon and a value. */
  static Parameter parse(String text) {
    int colon = text.indexOf(':');
    if (colon < 0) {
      String name = text.strip();
      if (name.isEmpty() || name.matches("[-+]?[\\d.]+")) {
        throw new BadInputException(
            Text.quote(name) + " is no buffer's name; a number needs its type, as in 'i32:4'");
      }
      return new Buffer(name);
    }
    ScalarType type = ScalarType.parse(text.substring(0, colon));
    String value = text.substring(colon + 1).strip();
    return type.literal(value)
        .<Parameter>map(literal -> new Literal(type, literal))
        .orElseGet(() -> new Computed(type, Formula.parse(value)));
  }

  /** A pointer to the buffer of this name. */
  record Buffer(String name) implements Parameter {}

  /** A value that no integer expression can give. */
  record Literal(ScalarType type, Argument value) implements Parameter {}

  /** An integer expression. */
  record Computed(ScalarType type, Formula value) implements Parameter {}

  /** Passed by value, and laid out as C does. */
  record Struct(List<Parameter> members) implements Parameter {}

  /** A tensor map, passed by value. */
  record Tensor(MapRule map) implements Parameter {}
}
