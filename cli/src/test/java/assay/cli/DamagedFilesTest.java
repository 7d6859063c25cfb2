package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import assay.cli.output.ExitCode;
import assay.files.CaseFile;
import assay.files.Safetensors;
import assay.files.search.TensorFile;
import assay.golden.Samples;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Tensor;
import assay.reference.format.MlxFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Every reader gets damaged copies of good files, through a command, which must give a verdict or
 * refuse in one line. {@code -Dassay.mutations=N} sets the copies of each file, and {@code
 * -Dassay.seed=S} the seed.
 */
class DamagedFilesTest {
  private static final int MUTATIONS = Integer.getInteger("assay.mutations", 12);
  private static final long SEED = Long.getLong("assay.seed", 1);

  private static final Duration HANG = Duration.ofMinutes(2);

  /** No file makes Assay's own backend wrong, but a stored output or a kernel may become so. */
  private static final Set<Integer> NO_FAULT = Set.of(0, 2, 3);

  private static final Set<Integer> ANY_VERDICT = Set.of(0, 1, 2, 3);

  @TempDir Path folder;

  static List<Path> onnxFolders() throws IOException {
    try (Stream<Path> folders = Files.list(Checkout.ONNX)) {
      return folders.sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("onnxFolders")
  void onnx(Path original) throws IOException {
    Path model = copy(original);
    damage(model.resolve("model.onnx"), NO_FAULT, "verify", model, "--threads", 1);
  }

  @Test
  void onnxTestData() throws IOException {
    Path model = copy(Checkout.ONNX.resolve("matmul-fed"));
    damage(model.resolve("test_data_set_0"), NO_FAULT, "verify", model, "--threads", 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tiny.gguf", "case-v1.safetensors"})
  void singleFiles(String name) throws IOException {
    Path file = copy(Checkout.SAMPLES.resolve(name));
    damage(file, NO_FAULT, "verify", file, "--m", 1, "--threads", 1);
  }

  @Test
  void modelFolder() throws IOException {
    var weights = new Samples(1).weights(MlxFormat.affine(4, 32), FloatType.F16, 2, 32);
    var tensors = new TreeMap<String, Tensor>();
    CaseFile.buffers(Product.of(weights, FloatType.F16))
        .forEach((name, tensor) -> tensors.put("a." + name, tensor));
    Safetensors.write(folder.resolve("model.safetensors"), tensors, Map.of());
    Files.writeString(
        folder.resolve("config.json"),
        """
        {"torch_dtype": "float16", "quantization": {"bits": 8, "group_size": 64,
         "a": {"mode": "affine", "bits": 4, "group_size": 32}}}""");
    Files.writeString(
        folder.resolve("model.safetensors.index.json"),
        "{\"weight_map\": {\"a.weight\": \"model.safetensors\"}}");
    damage(folder, NO_FAULT, "verify", folder, "--m", 1, "--threads", 1);
  }

  @Test
  void conformanceModelsAndCases() throws IOException {
    Pattern chosen = Pattern.compile(".*(gidx|typed|external|global-scale).*|13-.*");
    for (String part : List.of("onnx", "mlx", "mlx/extras")) {
      try (Stream<Path> all = Files.list(Checkout.conformance(part))) {
        for (Path original : all.sorted().toList()) {
          if (chosen.matcher(original.getFileName().toString()).matches()) {
            Path model = copy(original);
            damage(model, NO_FAULT, "inspect", model);
          }
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"y.npy", "y.safetensors"})
  void outputsAndTheirCases(String name) throws IOException {
    StoredCase stored = denseCase();
    Path y = folder.resolve(name);
    TensorFile.write(y, "y", stored.y());
    damage(folder, ANY_VERDICT, "judge", stored.file(), "--y", y);
  }

  @ParameterizedTest
  @ValueSource(strings = {"kernel.json", "gemv.ptx"})
  void kernels(String name) throws IOException {
    Path kernel = copy(Checkout.TUTORIAL.resolve("fixed"));
    Path out = folder.resolve("out");
    damage(
        kernel.resolve(name),
        ANY_VERDICT,
        "sim",
        kernel,
        "--in",
        denseCase().file(),
        "--out",
        out,
        "--steps",
        100_000);
    damage(kernel.resolve(name), ANY_VERDICT, fuzzOneTerm(kernel));
  }

  @Test
  void savedFailure() throws IOException {
    Path failures = folder.resolve("failures");
    Path zoo = Checkout.ROOT.resolve("zoo");
    Outcome.of("fuzz", zoo.resolve("faulty/gap-overwritten"), "--cases=600", "--out", failures)
        .expect(1);
    Path saved = Checkout.filesIn(failures).getFirst();
    damage(saved, ANY_VERDICT, "fuzz", zoo.resolve("faulty/gap-overwritten"), "--replay", saved);
  }

  @Test
  void measurements() throws IOException {
    Path times =
        Files.writeString(
            folder.resolve("times.tsv"),
            "assay-measurements\t1\ndevice\tGPU\tsm_80\t108\t166912\na\t1.5\n");
    // So few times are refused for a fit, but only once they have been read.
    damageCopies(times, Set.of(2, 3), "calibrate", "--from", times, "--out=/dev/null");
  }

  @Test
  void tuningFile() throws IOException {
    Path caps = copy(Checkout.ROOT.resolve("cuda-backend/src/test/resources/caps-v1.txt"));
    // The caps that load stay in this process, so they are for a device that no test has.
    Files.writeString(caps, Files.readString(caps).replace("H100", "none"));
    damage(
        caps,
        NO_FAULT,
        "run",
        denseCase().file(),
        "--out",
        "/dev/null",
        "--backend",
        "sim",
        "--option",
        "tuning-file=" + caps);
  }

  @Test
  void deviceFile() throws IOException {
    Path device =
        copy(Checkout.ROOT.resolve("simulator/src/test/resources/assay/simulator/device-v1.json"));
    Path kernel = Checkout.TUTORIAL.resolve("fixed");
    Path in = denseCase().file();
    damage(device, ANY_VERDICT, "sim", kernel, "--in", in, "--out=/dev/null", "--device", device);
  }

  @Test
  void workersLinesAndAnswers() throws IOException {
    Path files = Files.createDirectory(folder.resolve("worker"));
    Files.writeString(
        files.resolve("hello"),
        """
        {"protocol": 1, "name": "worker", "computes": {"format": "dense", "dtype": "f16"}, "requires": "K > 0"}""");
    Files.writeString(files.resolve("reply"), "{\"status\": \"ok\", \"reason\": \"none\"}");
    Path answer = files.resolve("answer");
    TensorFile.write(
        answer,
        "y",
        StoredCase.write(folder.resolve("case"), StoredCase.DENSE, FloatType.F16, 1, 1, 1).y());
    // A line that loses its brace is ignored, so the worker exits rather than be waited for.
    String worker =
        """
        cd '%s'; cat hello; echo; grep -aq '^{' hello || exit
        while IFS='"' read -r _ _ _ _ _ _ _ target _; do
          cp answer "$target"; cat reply; echo; grep -aq '^{' reply || exit
        done"""
            .formatted(files);
    damage(files, ANY_VERDICT, fuzzOneTerm("--worker=" + worker));
  }

  private Object[] fuzzOneTerm(Object target) {
    Path out = folder.resolve("failures");
    return new Object[] {
      "fuzz",
      target,
      "--cases=1",
      "--max-m=1",
      "--max-k=1",
      "--max-n=1",
      "--threads=1",
      "--out",
      out
    };
  }

  private StoredCase denseCase() {
    return StoredCase.write(
        folder.resolve("case.safetensors"), StoredCase.DENSE, FloatType.F16, 2, 8, 3);
  }

  private Path copy(Path original) throws IOException {
    return Checkout.copy(original, folder.resolve(original.getFileName()));
  }

  private void damage(Path path, Set<Integer> codes, Object... command) throws IOException {
    assertThat(Outcome.of(command).err()).as("with no damage").isEmpty();
    damageCopies(path, codes, command);
  }

  /** Damages each file at or below {@code path} in turn. */
  private void damageCopies(Path path, Set<Integer> codes, Object... command) throws IOException {
    for (Path file : Checkout.filesIn(path)) {
      byte[] original = Files.readAllBytes(file);
      var random = new SplittableRandom(SEED + Arrays.hashCode(original));
      for (int i = 0; i < MUTATIONS; i++) {
        Files.write(file, Damage.of(original, random));
        String mutation = "mutation %s of %s with seed %s".formatted(i, file, SEED);
        Outcome outcome = assertTimeoutPreemptively(HANG, () -> Outcome.of(command), mutation);
        String which = mutation + ": " + outcome;
        assertThat(outcome.exit()).as(which).isIn(codes);
        assertThat(outcome.out() + outcome.err())
            .as(which)
            .doesNotContainPattern("[\\p{Cc}&&[^\\n\\t]]|Exception|out of memory");
        if (outcome.exit() == ExitCode.BAD_INPUT) {
          assertThat(outcome.err().lines()).as(which).hasSize(1);
          assertThat(outcome.err())
              .as(which)
              .containsAnyOf(folder.toString(), file.getFileName().toString(), "worker");
        }
      }
      Files.write(file, original);
    }
  }
}
