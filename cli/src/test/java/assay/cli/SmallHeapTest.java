package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.FloatType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files past the limits, and headers that lie, are refused before a 256 MB heap runs out. */
class SmallHeapTest {
  private static final String PTX = ".version 8.0\n.target sm_80\n.address_size 64\n.entry gemv(){";

  private static Path folder;

  @Test
  void everyLimitHolds(@TempDir Path temporary) throws IOException, InterruptedException {
    var options =
        List.of(
            "-Xmx256m",
            "-XX:+UseParallelGC",
            "-XX:+ExitOnOutOfMemoryError",
            "-Dassay.root=" + Checkout.ROOT);
    Outcome.ofCommand(temporary, Outcome.javaCommand(SmallHeapTest.class, options, temporary))
        .expect(0);
  }

  public static void main(String[] args) throws IOException {
    folder = Path.of(args[0]);
    json();
    binaryHeaders();
    ptx();
  }

  private static void json() throws IOException {
    refused("limit of 64", "fuzz", write("deep.json", "[".repeat(1 << 20)));
    refused("tokens", "fuzz", write("wide.json", "{" + each(800_000, i -> "k" + i + ":{},") + "}"));
    refused("the limit is", "fuzz", sparse("long.json", 1L << 32));
    refused("maximum", "fuzz", write("string.json", "{'a': '" + "a".repeat(20 << 20) + "'}"));
    String kernel = "{'ptx': 'k.ptx', 'entry': 'k', 'block': 1, 'args': [], 'grid': '%s'}";
    refused("nest", "fuzz", write("nested.json", kernel.formatted("(".repeat(1000))));
    refused("characters", "fuzz", write("sum.json", kernel.formatted("B+".repeat(1 << 20))));
  }

  private static void binaryHeaders() throws IOException {
    refused("truncated", "verify", write("a.safetensors", bytes(1L << 40, "{}")));
    String huge = "{'w': {'dtype': 'F16', 'shape': [65536, 65536], 'data_offsets': [0, 2]}}";
    refused("bytes", "verify", write("b.safetensors", bytes((long) huge.length(), huge, "..")));
    refused("", "verify", write("tensors.gguf", bytes("GGUF", 3, 1L << 40, 0L)));
    refused("", "verify", write("array.gguf", bytes("GGUF", 3, 0L, 1L, 1L, "k", 9, 8, 1L << 40)));
    refused("", "verify", write("name.gguf", bytes("GGUF", 3, 0L, 1L, 1L << 31, "k")));
    refused("", "verify", write("graph.onnx", bytes("\b\b:\377\377\377\377\7")));
    // A graph of 8 MiB that holds nothing but empty nodes.
    refused(
        "limit",
        "verify",
        write("nodes.onnx", bytes("\b\b:\200\200\200\4", "\n\0".repeat(1 << 22))));
    refused("unfinished download", "verify", sparse("long.onnx", 3L << 30));
    write("long.onnx", "\b\b: a graph");
    refused("2 GiB", "verify", sparse("long.onnx", 3L << 30));

    Path stored =
        StoredCase.write(folder.resolve("case"), StoredCase.DENSE, FloatType.F16, 1, 1, 1).file();
    String array = "{'descr': '>f4', 'fortran_order': True, 'shape': (32768, 32768)}\n";
    Path npy = write("y.npy", bytes("\223NUMPY\2\0", array.length(), array));
    refused("truncated", "judge", stored, "--y", npy);
    String option = "tuning-file=" + sparse("caps", 1L << 32);
    refused("limit", "verify", stored, "--backend", "sim", "--option", option);
  }

  private static void ptx() throws IOException {
    Path kernel = Checkout.copy(Checkout.TUTORIAL.resolve("kernel.json"), folder.resolve("k.json"));
    sparse("gemv.ptx", 1L << 32);
    refused("the limit is", "fuzz", kernel);
    for (String body :
        List.of(
            "{a;}".repeat(1 << 20),
            ".reg .v4 .b32 " + each(600_000, i -> "r" + i + ","),
            "}" + each(400_000, i -> ".func f" + i + ";"))) {
      write("gemv.ptx", PTX + body);
      refused("tokens", "fuzz", kernel);
    }
  }

  private static void refused(String cause, Object... command) {
    Outcome outcome = Outcome.of(command);
    assertThat(outcome.exit()).as(outcome.toString()).isIn(2, 3);
    assertThat(outcome.err().lines())
        .singleElement()
        .asString()
        .contains(cause)
        .containsAnyOf(folder + "/", "gemv.ptx");
  }

  private static String each(int count, IntFunction<String> item) {
    return IntStream.range(0, count).mapToObj(item).collect(Collectors.joining());
  }

  /** Little-endian numbers and Latin-1 text. */
  private static byte[] bytes(Object... fields) {
    var out = new ByteArrayOutputStream();
    for (Object field : fields) {
      if (field instanceof Number number) {
        var buffer = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        int size = field instanceof Long ? Long.BYTES : Integer.BYTES;
        out.write(buffer.putLong(number.longValue()).array(), 0, size);
      } else {
        out.writeBytes(field.toString().getBytes(StandardCharsets.ISO_8859_1));
      }
    }
    return out.toByteArray();
  }

  private static Path write(String name, byte[] content) throws IOException {
    return Files.write(folder.resolve(name), content);
  }

  private static Path write(String name, String content) throws IOException {
    return Files.writeString(folder.resolve(name), content);
  }

  private static Path sparse(String name, long size) throws IOException {
    try (var file = new RandomAccessFile(folder.resolve(name).toFile(), "rw")) {
      file.setLength(size);
    }
    return folder.resolve(name);
  }
}
