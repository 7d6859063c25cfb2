package assay.files.internal.onnx;

import assay.files.internal.onnx.Wire.Message;
import assay.reference.BadInputException;
import assay.reference.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A node with its names resolved. Inside a function, there is one for each call.
 *
 * @param label what reports call it
 * @param domain "" for the standard operators
 * @param inputs null where an optional input is absent
 */
record Node(
    String label,
    String domain,
    String op,
    List<@Nullable Value> inputs,
    List<Value> outputs,
    Map<String, Message> attributes) {

  /** Whether this is the standard operator of that name, or ONNX Runtime's own version of it. */
  boolean is(String name) {
    return op.equals(name) && (domain.isEmpty() || domain.equals("com.microsoft"));
  }

  @Nullable Value optional(int index) {
    return index < inputs.size() ? inputs.get(index) : null;
  }

  Value input(int index) {
    Value input = optional(index);
    if (input == null) {
      throw new BadInputException("input " + index + " of " + op + " is missing");
    }
    return input;
  }

  long requireInteger(String name) {
    if (!attributes.containsKey(name)) {
      throw new BadInputException("attribute " + name + " is missing");
    }
    return integer(name, 0);
  }

  long integer(String name, long absent) {
    return attributes.containsKey(name) ? field(name, 3, 2, Wire::integer).orElse(0L) : absent;
  }

  /** An attribute that must fit 32 bits. */
  int smallInteger(String name, int absent) {
    long value = integer(name, absent);
    if (value != (int) value) {
      throw new BadInputException(name + " is " + value + ", which is out of range");
    }
    return (int) value;
  }

  boolean flag(String name) {
    return integer(name, 0) != 0;
  }

  float real(String name, float absent) {
    return attributes.containsKey(name) ? field(name, 2, 3, Wire::float32).orElse(0f) : absent;
  }

  Optional<List<Long>> integers(String name) {
    return Optional.ofNullable(attributes.get(name))
        .map(
            attribute -> {
              var values = new ArrayList<Long>();
              for (Wire field = attribute.open(); field.next(); ) {
                if (field.number() == 8) {
                  field.integers(value -> OnnxTensor.addSize(values, value));
                }
              }
              return values;
            });
  }

  /** A writer may leave a zero out, so only a value in the {@code other} field is a mistake. */
  private <T> Optional<T> field(String name, int number, int other, Function<Wire, T> read) {
    Optional<T> value = Optional.empty();
    boolean mistyped = false;
    for (Wire field = Objects.requireNonNull(attributes.get(name)).open(); field.next(); ) {
      if (field.number() == number) {
        value = Optional.of(read.apply(field));
      }
      mistyped |= field.number() == other || (field.number() >= 4 && field.number() <= 11);
    }
    if (value.isEmpty() && mistyped) {
      throw new BadInputException("attribute " + name + " has the wrong type");
    }
    return value;
  }

  @Override
  public String toString() {
    return "node " + Text.quote(label) + " (" + op + ")";
  }
}
