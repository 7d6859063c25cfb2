package assay.files;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.FloatType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Every reader gets damaged copies of good files, and must read them or refuse them in one line.
 * {@code -Dassay.mutations=N} sets the copies of each file, and {@code -Dassay.seed=S} the seed.
 */
class MutationTest {
  private static final int MUTATIONS = Integer.getInteger("assay.mutations", 40);
  private static final long SEED = Long.getLong("assay.seed", 1);
  private static final List<String> WORDS =
      List.of(
          "0",
          "-1",
          "1",
          "2",
          "33",
          "4294967296",
          "9223372036854775807",
          "1e9",
          "null",
          "[]",
          "{}",
          "U8",
          "F64",
          "I32",
          "\\u001b",
          "");

  @TempDir Path folder;

  static List<Path> onnxFolders() {
    return Fixtures.list(Fixtures.resource("onnx"), ".*");
  }

  @ParameterizedTest
  @MethodSource("onnxFolders")
  void onnx(Path original) throws IOException {
    mutateModel(original);
  }

  @ParameterizedTest
  @ValueSource(strings = {"onnx/decoder_fp16_h256", "mlx/tiny-model"})
  void conformanceModels(String path) throws IOException {
    mutateModel(Fixtures.conformance(path));
  }

  @Test
  void conformanceCases() throws IOException {
    for (Path original :
        Fixtures.list(Fixtures.conformance("onnx"), ".*(gidx|typed|external|qdq).*")) {
      mutateModel(original);
    }
    mutate(
        Files.readAllBytes(Fixtures.conformance("mlx/extras/nvfp4-global-scale.safetensors")),
        MutationTest::use);
    mutate(
        Files.readAllBytes(Fixtures.list(Fixtures.conformance("mlx"), "13-.*").getFirst()),
        MutationTest::use);
  }

  @Test
  void singleFiles() throws IOException {
    mutate(Arrays.copyOf(GgufTest.sample(), 900), MutationTest::use);
    mutate(sample("case-v1.safetensors"), MutationTest::use);
    mutate(sample("fortran-big-endian.npy"), file -> TensorFile.read(file, "y"));
    mutate(sample("kernel.json"), file -> KernelFile.read(file).launch(1, 2, 3, Map.of()));
  }

  private static byte[] sample(String name) throws IOException {
    return Files.readAllBytes(Fixtures.resource("samples/" + name));
  }

  private void mutateModel(Path original) throws IOException {
    Path copy = folder.resolve(original.getFileName());
    try (Stream<Path> walk = Files.walk(original)) {
      List<Path> files = walk.filter(Files::isRegularFile).sorted().toList();
      for (Path file : files) {
        byte[] bytes = Files.readAllBytes(file);
        OutputFile.write(copy.resolve(original.relativize(file)), out -> out.write(bytes));
      }
      for (Path file : files) {
        mutate(copy.resolve(original.relativize(file)), Files.readAllBytes(file), _ -> use(copy));
      }
    }
  }

  private static void use(Path path) {
    try (Model model = Model.open(path)) {
      for (Entry entry : model.entries()) {
        if (entry instanceof Entry.Conversion conversion) {
          assertThat(conversion.compute().get()).isNotEmpty();
        } else if (entry instanceof Entry.Matmul matmul
            && matmul.product().weights().shape().count() < 4096) {
          assertThat(matmul.product().weights().dequantize(FloatType.F32).count()).isPositive();
        }
      }
    }
  }

  private void mutate(byte[] original, Consumer<Path> read) throws IOException {
    mutate(folder.resolve("file"), original, read);
  }

  private void mutate(Path file, byte[] original, Consumer<Path> read) throws IOException {
    var random = new SplittableRandom(SEED);
    for (int i = 0; i < MUTATIONS; i++) {
      Files.write(
          file, damage(random.nextInt(4) == 0 ? damage(original, random) : original, random));
      try {
        read.accept(file);
      } catch (BadInputException | CannotCheckException e) {
        assertThat(e.getMessage())
            .contains(folder.toString())
            .doesNotContainPattern("\\p{Cntrl}|Exception");
      } catch (RuntimeException e) {
        throw new AssertionError("mutation " + i + " of " + file + " with seed " + SEED, e);
      }
    }
    Files.write(file, original);
  }

  private static byte[] damage(byte[] original, SplittableRandom random) {
    if (original.length == 0) {
      return original;
    }
    byte[] bytes = original.clone();
    // Headers are at the start.
    int at = random.nextInt(random.nextBoolean() ? bytes.length : Math.min(bytes.length, 800));
    switch (random.nextInt(8)) {
      case 0 -> bytes = Arrays.copyOf(bytes, at);
      case 1 -> bytes[at] = (byte) (bytes[at] ^ (1 << random.nextInt(Byte.SIZE)));
      case 2 ->
          Arrays.fill(bytes, at, Math.min(bytes.length, at + random.nextInt(1, 10)), (byte) -1);
      case 3 -> bytes[at] = (byte) random.nextInt();
      case 4, 5 -> bytes[at] = (byte) random.nextInt(12);
      default -> bytes = replaceWord(bytes, at, WORDS.get(random.nextInt(WORDS.size())));
    }
    return bytes;
  }

  /** Keeps JSON well-formed more often than not, and a safetensors header's length right. */
  private static byte[] replaceWord(byte[] bytes, int at, String word) {
    String text = new String(bytes, StandardCharsets.ISO_8859_1);
    Matcher old = Pattern.compile("\\b\\w+").matcher(text);
    if (!old.find(Math.min(Math.max(at, Long.BYTES), bytes.length))) {
      return bytes;
    }
    byte[] changed =
        (text.substring(0, old.start()) + word + text.substring(old.end()))
            .getBytes(StandardCharsets.ISO_8859_1);
    if (text.startsWith("\0\0\0\0{", Integer.BYTES)) {
      var header = ByteBuffer.wrap(changed).order(ByteOrder.LITTLE_ENDIAN);
      header.putLong(0, header.getLong(0) + changed.length - bytes.length);
    }
    return changed;
  }
}
