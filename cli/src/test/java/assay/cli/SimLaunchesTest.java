package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.files.Safetensors;
import assay.harness.ChildProcess;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code sim} makes of the world around a launch. */
class SimLaunchesTest {
  private static final String KERNEL =
      """
      .version 8.0
      .target sm_90
      .address_size 64
      .visible .entry _Z1kIfEvPT_S1_S1_(.param .u64 x, .param .u64 w, .param .u64 y) {
        .reg .pred %p; .reg .b32 %t, %m, %v; .reg .b64 %x, %w, %y;
        mov.u32 %t, %tid.x; ld.param.u64 %x, [x]; ld.param.u64 %w, [w]; ld.param.u64 %y, [y];
        BODY
      }
      """;
  private static final String LAUNCH =
      """
      "entry": "k", "grid": [1], "block": [32], "args": ["x", "weight", "y"]""";
  private static final String CLAIM =
      """
      "computes": {"format": "dense", "dtype": "f32"},""";

  @TempDir Path folder;

  @BeforeEach
  void writeInput() {
    Tensor one = Tensor.ofFloats(FloatType.F32, Shape.of(1, 1), 1);
    Safetensors.write(folder.resolve("in"), Map.of("x", one, "weight", one, "y", one), Map.of());
  }

  @Test
  void theEntryIsNamed() throws IOException {
    assertThat(sim("ret;").expect(0).out()).contains("k<float>");
    assertThat(sim("ret;", "--json").json().get("entries").get(0).asString()).isEqualTo("k<float>");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ld.global.u32 %v, [%w]; | 0
      ld.global.u32 %v, [%x]; | 1
      st.global.u32 [%y], 0;  | 1
      """)
  void onlyWeightsMayBeTouchedBeforeTheWait(String access, int exit) throws IOException {
    sim(access + "griddepcontrol.wait;").expect(exit);
    sim("griddepcontrol.wait;" + access).expect(0);
  }

  @ParameterizedTest
  @CsvSource({"true, 0", "false, 1"})
  void aLaunchThatPreparesTheWeightsHasEndedBeforeTheCall(boolean once, int exit)
      throws IOException {
    write("repack.ptx", "st.global.u32 [%w], 0;");
    write("k.ptx", "ld.global.u32 %v, [%w]; griddepcontrol.wait;");
    String launches =
        "\"launches\": [{\"ptx\": \"repack.ptx\", \"once\": %s, %s}, {%2$s}]"
            .formatted(once, LAUNCH);
    Outcome.of(command("\"ptx\": \"k.ptx\"," + CLAIM + launches)).expect(exit);
  }

  @Test
  void aMaskThatIsTakenForAPromiseIsFound() throws IOException {
    String body =
        """
        setp.lt.u32 %p, %t, 5; @%p bra JOIN; add.u32 %t, %t, 1; JOIN: SYNC
        activemask.b32 %m; shfl.sync.idx.b32 %v, %t, 0, 31, %m; st.global.u32 [%y], %v;""";
    assertThat(sim(body.replace("SYNC", "")).expect(1).out()).contains("absent-lane");
    sim(body.replace("SYNC", "bar.warp.sync -1;")).expect(0);
  }

  @Test
  void withoutPtxasALargeBlockIsSaidToBeUnchecked() throws IOException, InterruptedException {
    write("k.ptx", "ret;");
    var words = new ArrayList<>(List.of("env", "PATH=" + folder));
    words.addAll(
        Outcome.javaCommand(
            Main.class,
            List.of(),
            command("\"ptx\": \"k.ptx\"," + LAUNCH.replace("32", "512"), "--no-estimate")));
    assertThat(Outcome.ofCommand(folder, words).expect(0).out())
        .containsPattern("not checked: .*registers.*no ptxas");
  }

  @Test
  void aDeviceFileMayBeWrittenAsAnyOtherJson() throws IOException {
    String clean = Files.readString(Checkout.DEVICE);
    String typed =
        "\uFEFF// measured\r\n"
            + clean
                .replace("\"multiprocessors\": 64", "\"note\": [1], Multiprocessors: '64'")
                .replaceFirst("\\s*}\\s*$", ",}");
    Path file = Files.writeString(folder.resolve("gpu.json"), typed);
    assertThat(sim("ret;", "--device", file).expect(0).out())
        .isEqualTo(sim("ret;", "--device", Checkout.DEVICE).out());
    Files.writeString(file, clean.replace("multiprocessors", "multiprocesors"));
    sim("ret;", "--device", file).expectRefusal(2, "gpu.json", "did you mean 'multiprocessors'");
    Files.writeString(file, clean.replace("\"version\": 1", "\"version\": 2"));
    sim("ret;", "--device", file).expectRefusal(3, "use a newer Assay");
  }

  @Test
  void noOutputReplacesAHeaderOfTheSource() throws IOException {
    assumeTrue(ChildProcess.isOnPath("nvcc"));
    Path header = Files.writeString(folder.resolve("my sizes.h"), "#define TILE 4\n");
    Files.writeString(
        folder.resolve("k.cu"),
        "#include \"my sizes.h\"\n__global__ void k(float*, float*, float*) {}");
    Object[] words = command("\"source\": \"k.cu\"," + LAUNCH);
    words[words.length - 1] = header;
    assertThat(Outcome.of(words).expect(2).err()).contains("this run reads it");
    assertThat(header).hasContent("#define TILE 4");
  }

  private Outcome sim(String body, Object... more) throws IOException {
    write("k.ptx", body);
    return Outcome.of(command("\"ptx\": \"k.ptx\"," + CLAIM + LAUNCH, more));
  }

  private void write(String name, String body) throws IOException {
    Files.writeString(folder.resolve(name), KERNEL.replace("BODY", body));
  }

  private Object[] command(String members, Object... more) throws IOException {
    Path kernel = Files.writeString(folder.resolve("kernel.json"), "{" + members + "}");
    Stream<Object> words =
        Stream.of("sim", kernel, "--in", folder.resolve("in"), "--out", folder.resolve("out"));
    return Stream.concat(words, Stream.of(more)).toArray();
  }
}
