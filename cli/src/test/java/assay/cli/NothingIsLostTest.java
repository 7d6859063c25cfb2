package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.Safetensors;
import assay.files.search.TensorFile;
import assay.golden.Samples;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class NothingIsLostTest {
  private static final String SMALL = "--requires=M * K * N < 64";

  @TempDir Path folder;

  private static Tensor f16(long... shape) {
    return new Samples(1).gaussian(FloatType.F16, Shape.of(shape), 1);
  }

  private static Outcome with(Object[] words, Object... more) {
    return Outcome.of(Stream.concat(Arrays.stream(words), Arrays.stream(more)).toArray());
  }

  private static void expectKept(Path file, String cause, Object... words) throws IOException {
    byte[] before = Files.readAllBytes(file);
    with(words, file).expectRefusal(2, cause);
    assertThat(file).hasBinaryContent(before);
  }

  @Test
  void runReplacesNothingThatItReadsUnderAnyName() throws IOException {
    Path blob = folder.resolve("blobs/0a1b");
    Safetensors.write(blob, Map.of("a.weight", f16(4, 8)), Map.of());
    Path model = Files.createDirectory(folder.resolve("model"));
    Path shard = Files.createSymbolicLink(model.resolve("model.safetensors"), blob);
    Path config = Files.writeString(model.resolve("config.json"), "{}");
    Path x = folder.resolve("x.npy");
    TensorFile.write(x, "x", f16(1, 8));
    Path jar = Files.writeString(folder.resolve("more.jar"), "PK");
    Object[] run = {"run", model, "--x", x, "--jar", jar, "--out"};
    for (Path input :
        List.of(blob, shard, config, x, jar, Files.createLink(folder.resolve("hard"), blob))) {
      expectKept(input, "this run reads it", run);
    }
    with(run, model.resolve("y.npy")).expect(0);
    with(run, model.resolve("y.npy")).expect(0);
  }

  @Test
  void simReplacesNoPartOfTheKernel() throws IOException {
    Path kernel = Checkout.copy(Checkout.TUTORIAL.resolve("fixed"), folder.resolve("kernel"));
    Path ptx = kernel.resolve("gemv.ptx");
    Files.writeString(ptx, Files.readString(ptx) + ".file 9 \"gemv.cu\"\n");
    Path in = folder.resolve("in.safetensors");
    Safetensors.write(in, Map.of("x", f16(1, 8), "weight", f16(2, 8), "y", f16(1, 2)), Map.of());
    Path device = Checkout.copy(Checkout.DEVICE, folder.resolve("gpu.json"));
    for (Path input :
        List.of(in, device, ptx, kernel.resolve("kernel.json"), kernel.resolve("gemv.cu"))) {
      expectKept(
          input, "this run reads it", "sim", kernel, "--in", in, "--device", device, "--out");
    }
  }

  @Test
  void aFilesKindIsToldByItsContent() throws IOException {
    Path pom = Checkout.copy(Checkout.ROOT.resolve("pom.xml"), folder.resolve("pom.xml"));
    expectKept(pom, "not JUnit XML", "fuzz", "--cases=1", "--junit");
    Path index =
        Files.writeString(
            folder.resolve("index.html"), "<!DOCTYPE html>\n<html><head><title>assay</title>");
    expectKept(index, "not a report", "fuzz", "--cases=1", "--report");
    Path manifest = Files.writeString(folder.resolve("manifest.json"), "{\"name\": \"app\"}");
    expectKept(manifest, "not a device file", "calibrate", "--from=times.tsv", "--out");
    Outcome.of("golden", "--cases=1", "--out", folder).expectRefusal(2, "not a manifest");
    assertThat(folder.toFile().list()).hasSize(3);
    Path device = Checkout.copy(Checkout.DEVICE, folder.resolve("gpu.json"));
    Outcome.of("calibrate", "--from=times.tsv", "--out", device).expectRefusal(2, "times.tsv");
  }

  @Test
  void goldenReplacesOnlyItsOwnCases() throws IOException {
    Object[] golden = {"golden", "--cases=1", "--k=128", "--n=2", "--out", folder};
    with(golden).expect(0);
    with(golden).expect(0);
    Path first = Checkout.filesIn(folder).getFirst();
    Safetensors.write(first, Map.of("a.weight", f16(4, 8)), Map.of());
    with(golden).expectRefusal(2, "not a golden case");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--no-such-option", "--cases=many", "--shard=0", "absent.json"})
  void aRunThatCannotStartLeavesNoEarlierPass(String mistake) {
    Object[] fuzz = passOnce();
    with(fuzz, "--help").expect(0);
    assertThat(folder.resolve("fuzz.xml")).content().contains("errors=\"0\"");
    with(fuzz, mistake).expect(2);
    expectNoPass();
  }

  @Test
  @Timeout(120)
  void aRunThatIsKilledLeavesNoEarlierPass() throws IOException, InterruptedException {
    Path started = folder.resolve("started");
    List<String> command =
        Outcome.javaCommand(Main.class, List.of("-Djava.io.tmpdir=" + folder), passOnce());
    command.add("--worker=touch '" + started + "'; read call");
    Process assay = new ProcessBuilder(command).start();
    while (!Files.exists(started) && assay.isAlive()) {
      Thread.sleep(20);
    }
    assay.destroyForcibly().waitFor();
    assertThat(started).exists();
    expectNoPass();
  }

  private Object[] passOnce() {
    Object[] fuzz = {
      "fuzz", SMALL, "--junit", folder.resolve("fuzz.xml"), "--report=" + folder.resolve("page")
    };
    with(fuzz, "--cases=2", "--format=dense").expect(0);
    return fuzz;
  }

  private void expectNoPass() {
    assertThat(folder.resolve("fuzz.xml")).content().contains("errors=\"1\"", "<error ");
    assertThat(folder.resolve("page")).content().contains("<title>Not checked");
  }

  private String failureOf(Path kernel) {
    return Outcome.of("fuzz", kernel, "--cases=100", "--out", folder.resolve("out"), "--json")
        .expect(1)
        .json()
        .at("/failure/case")
        .asString();
  }

  @Test
  void eachKernelKeepsItsOwnCaseAndAReplayKnowsWhoseItIs() throws IOException {
    Path faulty = Checkout.ROOT.resolve("zoo/faulty/n-tail-unwritten");
    Path first = Checkout.copy(faulty, folder.resolve("first"));
    Path second = Checkout.copy(faulty, folder.resolve("second"));
    String saved = failureOf(first);
    assertThat(failureOf(second)).isEqualTo(saved.replace(".safetensors", "-2.safetensors"));
    assertThat(failureOf(first.resolve("kernel.json"))).isEqualTo(saved);
    assertThat(folder.resolve("out").toFile().list()).hasSize(2);

    String note = "not checked: kernel " + first.toRealPath();
    assertThat(Outcome.of("fuzz", second, "--replay", saved).out()).contains(note);
    assertThat(Outcome.of("fuzz", first, "--replay", saved).expect(1).out()).doesNotContain(note);

    Path older = folder.resolve("older.safetensors");
    try (Safetensors file = Safetensors.open(Path.of(saved))) {
      var metadata = new HashMap<>(file.metadata());
      metadata.remove("fuzz_target");
      Safetensors.write(older, file.tensors(), metadata);
    }
    assertThat(Outcome.of("fuzz", second, "--replay", older).expect(1).out()).doesNotContain(note);
  }
}
