package assay.files.internal.onnx;

import assay.files.internal.onnx.Wire.Message;
import assay.reference.support.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An edge of the graph. {@link Graph} fills it in, and then it does not change. */
final class Value {
  /** Where a value comes from. */
  enum Source {
    INITIALIZER,
    SPARSE_INITIALIZER,
    /** An input of the main graph that has no initializer. */
    INPUT,
    /** An input of a loop's body. */
    LOOP,
    NODE,
    UNDEFINED
  }

  private static final int MAX_ALIASES = 256;

  final String name;
  final Source source;
  final List<Node> consumers = new ArrayList<>(1);

  /** What it becomes on the way into or out of a subgraph. */
  final List<Value> passedTo = new ArrayList<>(0);

  Declared declared = Declared.NOTHING;
  @Nullable OnnxTensor initializer;
  @Nullable Node producer;

  /** False if it depends on anything that is only known when the model runs. */
  boolean constant = true;

  /** The stored matrix that this is a part or a plain function of; see {@link WeightFlow}. */
  @Nullable Value storedIn;

  Value(String name, Source source) {
    this.name = name;
    this.source = source;
  }

  /** The value that this one is just another name for. */
  Value origin() {
    Value value = this;
    for (int i = 0;
        i < MAX_ALIASES && value.producer != null && value.producer.is("Identity");
        i++) {
      value = value.producer.input(0);
    }
    return value;
  }

  /** The value at the start of the chain of first inputs that gives this constant. */
  Value root() {
    Value value = this;
    for (int i = 0;
        i < MAX_ALIASES && value.producer != null && value.producer.optional(0) != null;
        i++) {
      value = value.producer.input(0);
    }
    return value;
  }

  String storedName() {
    return Text.printable(root().name);
  }

  /** The sizes of an initializer or a Constant; none for any other value. */
  List<Long> storedSizes() {
    if (initializer != null) {
      return Arrays.stream(initializer.shape().toArray()).boxed().toList();
    }
    var sizes = new ArrayList<Long>();
    Message attribute =
        producer != null && producer.is("Constant") ? producer.attributes().get("value") : null;
    Message tensor = attribute == null ? null : attribute.child(5).orElse(null);
    if (tensor != null) {
      for (Wire field = tensor.open(); field.next(); ) {
        if (field.number() == 1) {
          field.integers(size -> OnnxTensor.addSize(sizes, size));
        }
      }
    }
    return sizes;
  }

  @Override
  public String toString() {
    return Text.quote(name);
  }
}
