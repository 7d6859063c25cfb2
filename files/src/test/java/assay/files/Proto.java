package assay.files;

import com.google.protobuf.CodedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Writes ONNX messages field by field, including those that no real writer would. */
final class Proto {
  static final int FLOAT = 1;
  static final int UINT8 = 2;
  static final int INT32 = 6;
  static final int HALF = 10;
  static final int DOUBLE = 11;

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

  Proto add(int number, Object... values) {
    CodedOutputStream out = CodedOutputStream.newInstance(bytes);
    try {
      for (Object value : values) {
        switch (value) {
          case Float real -> out.writeFloat(number, real);
          case Number integer -> out.writeInt64(number, integer.longValue());
          case Proto message -> out.writeByteArray(number, message.bytes());
          case byte[] raw -> out.writeByteArray(number, raw);
          default -> out.writeByteArray(number, value.toString().getBytes(StandardCharsets.UTF_8));
        }
      }
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return this;
  }

  byte[] bytes() {
    return bytes.toByteArray();
  }

  /** A TensorProto with no data yet. */
  static Proto tensor(String name, int type, Object... sizes) {
    return new Proto().add(1, sizes).add(2, type).add(8, name);
  }

  static Proto zeros(String name, int rows, int columns) {
    return tensor(name, FLOAT, rows, columns).add(9, new byte[rows * columns * Float.BYTES]);
  }

  static Proto input(String name, int type, int... sizes) {
    var shape = new Proto();
    Arrays.stream(sizes).forEach(size -> shape.add(1, new Proto().add(1, size)));
    return new Proto()
        .add(1, name)
        .add(2, new Proto().add(1, new Proto().add(1, type).add(2, shape)));
  }

  /** A NodeProto; an op written with a dot in front is ONNX Runtime's. */
  static Proto node(String op, String output, Object... inputs) {
    return new Proto()
        .add(1, inputs)
        .add(2, output)
        .add(4, op.replace(".", ""))
        .add(7, op.startsWith(".") ? "com.microsoft" : "");
  }

  static Proto graph(Object... nodes) {
    return new Proto().add(1, nodes);
  }

  Proto attribute(String name, Object value) {
    return add(5, new Proto().add(1, name).add(value instanceof Proto ? 6 : 3, value));
  }

  Proto external(String key, Object value) {
    return add(13, new Proto().add(1, key).add(2, value.toString())).add(14, 1);
  }

  /** Writes this graph as a model. */
  Path save(Path folder, Object... functions) throws IOException {
    Files.createDirectories(folder);
    return Files.write(
        folder.resolve("model.onnx"),
        new Proto().add(1, 10).add(7, this).add(25, functions).bytes());
  }
}
