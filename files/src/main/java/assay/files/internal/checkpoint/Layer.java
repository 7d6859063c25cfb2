package assay.files.internal.checkpoint;

import assay.files.internal.safetensors.StoredTensor;
import assay.files.io.Failures;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.CheckpointFormat;
import assay.reference.format.CheckpointWeights;
import assay.reference.format.part.Parts;
import assay.reference.support.Text;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One module of a checkpoint: its weight, and the tensors whose names have the same prefix.
 *
 * @param partial whether the tensors are one shard of several
 */
record Layer(
    StoredTensor weight, String prefix, Map<String, StoredTensor> tensors, boolean partial) {
  boolean isNamed(String name) {
    return weight.name().equals(prefix + name);
  }

  boolean has(String name) {
    return tensors.containsKey(prefix + name);
  }

  /** Whether its weight is not plain floats, or has a scale beside it. */
  boolean isScaled() {
    return !weight.isSupported()
        || !weight.tensor().dtype().isFloat()
        || has("weight_scale")
        || has("weight_scale_inv");
  }

  StoredTensor stored(String name) {
    return require(tensors, prefix + name, partial);
  }

  static StoredTensor require(Map<String, StoredTensor> tensors, String name, boolean partial) {
    StoredTensor part = tensors.get(name);
    if (part != null) {
      return part;
    }
    String quoted = Text.quote(name);
    throw partial
        ? new CannotCheckException(
            "tensor " + quoted + " is not in this shard; give the model's folder")
        : new BadInputException("tensor " + quoted + " is missing");
  }

  Tensor tensor(String name) {
    return stored(name).tensor();
  }

  /** A tensor that a module may lack, unless the settings have it {@code expected}. */
  @Nullable Tensor optional(String name, boolean expected) {
    return expected || has(name) ? tensor(name) : null;
  }

  /** The weight's shape, which must be a matrix. */
  Shape matrix() {
    if (weight.shape().rank() != 2) {
      throw Scheme.unsupported("quantized weights of shape " + weight.shape());
    }
    return weight.shape();
  }

  /** The bytes of a tensor of OCP's E4M3. */
  static Tensor e4m3(StoredTensor tensor) {
    if (!tensor.type().equals("F8_E4M3")) {
      throw Scheme.unsupported(tensor.type() + " values in " + Text.quote(tensor.name()));
    }
    return new Tensor(DType.U8, tensor.shape(), tensor.data());
  }

  /** Scales of plain floats. */
  Tensor scales(String name) {
    StoredTensor scales = stored(name);
    if (!scales.isSupported() || FloatType.of(scales.tensor().dtype()).isEmpty()) {
      throw Scheme.unsupported(scales.type() + " scales");
    }
    return scales.tensor();
  }

  /** Whether each element is what {@code expected} gives for its index. */
  static boolean holds(Tensor tensor, LongUnaryOperator expected) {
    return LongStream.range(0, tensor.count())
        .allMatch(i -> tensor.getDouble(i) == (double) expected.applyAsLong(i));
  }

  /** Null for an index that leaves each k in its own group, which is then faster to read. */
  static @Nullable Tensor unlessInOrder(@Nullable Tensor index, long k, int group) {
    return index == null || (index.count() == k && group > 0 && holds(index, i -> i / group))
        ? null
        : narrowed(index);
  }

  /** PyTorch's indices are i64 unless a library narrows them. One that does not fit stays wrong. */
  private static Tensor narrowed(Tensor index) {
    if (index.dtype() != DType.I64) {
      return index;
    }
    Tensor narrow = Tensor.zeros(DType.I32, index.shape());
    for (long i = 0; i < index.count(); i++) {
      narrow.setBits(i, Math.clamp(index.getLong(i), Integer.MIN_VALUE, Integer.MAX_VALUE));
    }
    return narrow;
  }

  static CheckpointWeights weights(CheckpointFormat format, long n, long k, Parts parts) {
    return Failures.at(
        "as " + format,
        () ->
            format.weights(
                Shape.SCALAR,
                Math.clamp(n, 0, Integer.MAX_VALUE),
                Math.clamp(k, 0, Integer.MAX_VALUE),
                parts));
  }
}
