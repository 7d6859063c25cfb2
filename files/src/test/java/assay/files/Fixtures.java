package assay.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Layout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** What the tests share. */
final class Fixtures {
  private Fixtures() {}

  static Path conformance(String path) {
    String root = System.getProperty("assay.conformance", "");
    assumeTrue(!root.isEmpty(), "assay.conformance is not set");
    return Path.of(root, path);
  }

  static Path resource(String path) {
    return Path.of(System.getProperty("assay.root"), "files/src/test/resources", path);
  }

  static List<Map<String, String>> csv(Path file) throws IOException {
    List<String[]> lines =
        Files.readAllLines(file).stream().map(line -> line.split(",", -1)).toList();
    String[] keys = lines.getFirst();
    return lines.stream()
        .skip(1)
        .map(
            line ->
                IntStream.range(0, keys.length)
                    .boxed()
                    .collect(Collectors.toMap(i -> keys[i], i -> line[i])))
        .toList();
  }

  static Entry.Matmul matmul(Model model) {
    assertThat(model.entries()).singleElement().isInstanceOf(Entry.Matmul.class);
    return (Entry.Matmul) model.entries().getFirst();
  }

  static Tensor floats(FloatType type, long... sizes) {
    Tensor tensor = Tensor.zeros(type.dtype(), Shape.of(sizes));
    var random = new SplittableRandom(Arrays.hashCode(sizes));
    LongStream.range(0, tensor.count()).forEach(i -> tensor.setDouble(i, random.nextDouble(-1, 1)));
    return tensor;
  }

  static Tensor bits(DType dtype, Shape shape) {
    Tensor tensor = Tensor.zeros(dtype, shape);
    var random = new SplittableRandom(shape.count());
    LongStream.range(0, tensor.count()).forEach(i -> tensor.setBits(i, random.nextLong()));
    return tensor;
  }

  /** Writes into a file, which stays sparse before {@code offset}. */
  static void writeAt(Path file, long offset, byte[] bytes) throws IOException {
    try (FileChannel channel =
        FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      channel.write(ByteBuffer.wrap(bytes), offset);
    }
  }

  /** A safetensors file with this header, in which ' stands for ", and zeros for data. */
  static Path safetensors(Path file, String header, int dataBytes) throws IOException {
    byte[] json = header.replace('\'', '"').getBytes(StandardCharsets.UTF_8);
    var bytes =
        ByteBuffer.allocate(Long.BYTES + json.length + dataBytes).order(ByteOrder.LITTLE_ENDIAN);
    return Files.write(file, bytes.putLong(json.length).put(json).array());
  }

  static void assertSame(String what, Tensor actual, Tensor expected) {
    assertThat(actual).as(what).hasToString(expected.toString());
    assertThat(actual.data().mismatch(expected.data()))
        .as("first wrong byte of " + what)
        .isEqualTo(-1);
  }

  /** Multiplies in float64, and allows y half an ulp plus {@code slack} times the terms' size. */
  static void assertProduct(Entry.Matmul entry, Example example, String key, double slack) {
    Product product = entry.product();
    Input input = example.input();
    Tensor y = example.outputs().get(key);
    assertThat(y.shape()).as(entry.name()).isEqualTo(input.outputShape());
    Tensor stored = product.weights().dequantize(FloatType.F32);
    Tensor w = product.weights().format().layout() == Layout.NK ? stored : stored.transpose();
    long k = product.k();
    for (long i = 0; i < y.count(); i++) {
      int column = (int) (i % product.n());
      int row = (int) (i / product.n() % input.rows());
      int pair = (int) (i / product.n() / input.rows());
      double sum = (double) product.beta() * product.bias(row, column);
      double size = Math.abs(sum);
      for (long j = 0; j < k; j++) {
        double term =
            product.alpha()
                * input.x().getDouble(((long) input.lhs(pair) * input.rows() + row) * k + j)
                * w.getDouble(((long) input.rhs(pair) * product.n() + column) * k + j);
        sum += term;
        size += Math.abs(term);
      }
      assertThat(y.getDouble(i))
          .as("%s, output %s", entry.name(), i)
          .isCloseTo(sum, within(y.floatType().ulp(sum) / 2 + slack * size));
    }
  }

  /** Asserts that opening a model fails with one line that names it and holds {@code parts}. */
  static void assertRefused(Path path, String... parts) {
    assertThatThrownBy(() -> Model.open(path).close())
        .isInstanceOf(BadInputException.class)
        .hasMessageStartingWith(path.toString())
        .hasMessageNotContaining("\n")
        .hasMessageContainingAll(parts);
  }

  /** A line for each entry: its name, and what it is. */
  static List<String> summary(Path path) {
    try (Model model = Model.open(path)) {
      return model.entries().stream().map(entry -> entry.name() + ": " + describe(entry)).toList();
    }
  }

  private static String describe(Entry entry) {
    return switch (entry) {
      case Entry.Matmul(String _, Product p, List<Example> examples, _, _) ->
          "%s, %s, %sx%sx%s"
                  .formatted(
                      p.weights().format(), p.type(), p.weights().batch().count(), p.n(), p.k())
              + (p.biases() == null ? "" : ", bias")
              + examples.stream()
                  .map(example -> ", x" + example.outputs().keySet())
                  .collect(Collectors.joining());
      case Entry.Conversion conversion -> conversion.op();
      case Entry.Skipped skipped -> "skipped, " + skipped.reason();
      case Entry.Unsupported unsupported -> "unsupported, " + unsupported.reason();
    };
  }
}
