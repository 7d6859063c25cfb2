package assay.benchmarks;

import assay.reference.DType;
import assay.reference.Tensor;
import assay.reference.format.DenseWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;

/** Writes a one-node ONNX model. The numbers are the field numbers of onnx.proto. */
final class OnnxModels {
  private static final int INT_ATTRIBUTE = 2;

  private OnnxModels() {}

  private static final class Message {
    private final UnknownFieldSet.Builder fields = UnknownFieldSet.newBuilder();

    Message add(int number, long value) {
      fields.mergeField(number, UnknownFieldSet.Field.newBuilder().addVarint(value).build());
      return this;
    }

    Message add(int number, ByteString bytes) {
      fields.mergeLengthDelimitedField(number, bytes);
      return this;
    }

    Message add(int number, String text) {
      return add(number, ByteString.copyFromUtf8(text));
    }

    Message add(int number, Message inner) {
      return add(number, inner.fields.build().toByteString());
    }
  }

  static byte[] of(Work work, int accuracyLevel) {
    Message node = new Message().add(1, "x").add(2, "y");
    Message graph = new Message().add(2, "product");
    BiConsumer<String, Tensor> constant =
        (name, tensor) -> {
          node.add(1, name);
          graph.add(5, tensor(name, tensor));
        };
    if (work.product().weights() instanceof NBitsWeights weights) {
      constant.accept("codes", weights.codes());
      constant.accept("scales", weights.scales());
      constant.accept("zero_points", Objects.requireNonNull(weights.zeroPoints()));
      node.add(4, "MatMulNBits").add(7, "com.microsoft");
      NBitsFormat format = weights.format();
      Map.of(
              "K",
              weights.k(),
              "N",
              weights.n(),
              "bits",
              format.bits(),
              "block_size",
              format.group(),
              "accuracy_level",
              accuracyLevel)
          .forEach(
              (name, value) ->
                  node.add(5, new Message().add(1, name).add(3, value).add(20, INT_ATTRIBUTE)));
    } else {
      constant.accept("weight", ((DenseWeights) work.product().weights()).values());
      node.add(4, "MatMul");
    }
    DType dtype = work.product().type().dtype();
    graph.add(1, node).add(11, value("x", dtype)).add(12, value("y", dtype));
    return new Message()
        .add(1, 10)
        .add(7, graph)
        .add(8, new Message().add(1, "").add(2, 21))
        .add(8, new Message().add(1, "com.microsoft").add(2, 1))
        .fields
        .build()
        .toByteArray();
  }

  private static Message tensor(String name, Tensor tensor) {
    var message = new Message();
    Arrays.stream(tensor.shape().toArray()).forEach(size -> message.add(1, size));
    return message
        .add(2, code(tensor.dtype()))
        .add(8, name)
        .add(9, ByteString.copyFrom(tensor.data().asByteBuffer()));
  }

  private static Message value(String name, DType dtype) {
    return new Message()
        .add(1, name)
        .add(2, new Message().add(1, new Message().add(1, code(dtype))));
  }

  private static int code(DType dtype) {
    return switch (dtype) {
      case F32 -> 1;
      case U8 -> 2;
      case F16 -> 10;
      default -> throw new IllegalArgumentException(dtype.toString());
    };
  }
}
