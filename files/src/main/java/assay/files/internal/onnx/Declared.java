package assay.files.internal.onnx;

import assay.files.internal.onnx.Wire.Message;
import assay.files.io.Failures;
import assay.files.io.Limits;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a ValueInfoProto says about a value.
 *
 * @param isTensor false for a sequence, a map or an optional
 * @param type null if it is not given
 * @param sizes null if the rank is not given; a size is negative if it is symbolic
 */
record Declared(
    String name, boolean isTensor, @Nullable ElementType type, @Nullable List<Long> sizes) {
  static final Declared NOTHING = new Declared("", true, null, null);

  static Declared parse(Message info, Limits limits) {
    String name = info.child(1).map(text -> limits.name(text.bytes())).orElse("");

    Message tensor = info.child(2).flatMap(type -> type.child(1)).orElse(null);
    if (tensor == null) {
      return new Declared(name, info.child(2).isEmpty(), null, null);
    }
    long code = integer(tensor, 0);
    List<Long> sizes = tensor.child(2).map(Declared::sizes).orElse(null);
    limits.count(sizes == null ? 1 : 1 + sizes.size() / 2);
    return new Declared(
        name,
        true,
        code == 0 ? null : Failures.at("value " + Text.quote(name), () -> ElementType.of(code)),
        sizes);
  }

  private static List<Long> sizes(Message shape) {
    var sizes = new ArrayList<Long>();
    for (Wire field = shape.open(); field.next(); ) {
      if (field.number() == 1) {
        OnnxTensor.addSize(sizes, integer(field.message(), -1));
      }
    }
    return List.copyOf(sizes);
  }

  /** Field 1, which is a type's code and a dimension's size. */
  private static long integer(Message message, long absent) {
    long value = absent;
    for (Wire field = message.open(); field.next(); ) {
      if (field.number() == 1) {
        value = field.integer();
      }
    }
    return value;
  }

  /** The shape, if every size is a number. */
  @Nullable Shape shape() {
    return sizes == null || sizes.stream().anyMatch(size -> size < 0)
        ? null
        : Shape.of(sizes.stream().mapToLong(Long::longValue).toArray());
  }

  Optional<FloatType> floatType() {
    return type != null && type.isSupported() ? FloatType.of(type.dtype()) : Optional.empty();
  }
}
