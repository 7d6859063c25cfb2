package assay.harness.spec;

import assay.files.formula.Formula;
import assay.files.io.Json;
import assay.reference.BadInputException;
import assay.reference.device.Argument;
import assay.reference.support.Text;
import java.util.List;

/** One of kernel.json's {@code args}. */
public sealed interface Parameter {
  static Parameter read(Json json) {
    if (!json.isObject()) {
      return json.as(Parameter::parse);
    }
    json.allowOnly(List.of("tensor_map"));
    return new Tensor(MapRule.read(json.require("tensor_map")));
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
        .<Parameter>map(Literal::new)
        .orElseGet(() -> new Computed(type, Formula.parse(value)));
  }

  /** A pointer to the buffer of this name. */
  record Buffer(String name) implements Parameter {}

  /** A value that no integer expression can give. */
  record Literal(Argument value) implements Parameter {}

  /** An integer expression. */
  record Computed(ScalarType type, Formula value) implements Parameter {}

  /** A tensor map, passed by value. */
  record Tensor(MapRule map) implements Parameter {}
}
