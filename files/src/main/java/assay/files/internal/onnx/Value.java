package assay.files.internal.onnx;

import assay.files.internal.io.Text;
import java.util.ArrayList;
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
  Declared declared = Declared.NOTHING;
  @Nullable OnnxTensor initializer;
  @Nullable Node producer;

  /** False if it depends on anything that is only known when the model runs. */
  boolean constant = true;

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

  @Override
  public String toString() {
    return Text.quote(name);
  }
}
