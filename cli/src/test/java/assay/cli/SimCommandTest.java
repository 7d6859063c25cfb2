package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.Safetensors;
import assay.files.search.TensorFile;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class SimCommandTest {
  /** Thread t computes y[t] += x[t], with no guard. */
  private static final String PTX =
      """
      .version 8.0
      .target sm_80
      .address_size 64
      .visible .entry add(.param .u64 x, .param .u64 y) {
        .reg .b32 %t;
        .reg .b64 %a, %b;
        .reg .f32 %p, %q;
        mov.u32 %t, %tid.x;
        ld.param.u64 %a, [x];
        ld.param.u64 %b, [y];
        mad.wide.u32 %a, %t, 4, %a;
        mad.wide.u32 %b, %t, 4, %b;
        ld.global.f32 %p, [%a];
        ld.global.f32 %q, [%b];
        add.rn.f32 %q, %q, %p;
        st.global.f32 [%b], %q;
        ret;
      }
      """;

  @TempDir Path folder;

  private Outcome sim(String ptx, String block, String args, String... more) throws IOException {
    Files.writeString(folder.resolve("add.ptx"), ptx);
    Path kernel = folder.resolve("kernel.json");
    Files.writeString(
        kernel,
        "{\"ptx\": \"add.ptx\", \"entry\": \"add\", \"grid\": [1], \"block\": [\"%s\"], \"args\": [%s]}"
            .formatted(block, args));
    Path in = folder.resolve("in.safetensors");
    Tensor values = Tensor.ofFloats(FloatType.F32, Shape.of(3), 1, 2, 3);
    Safetensors.write(in, Map.of("x", values, "y", values, "unused", values), Map.of());
    return Outcome.of(
        Stream.concat(Stream.of("sim", kernel, "--in", in, "--out", out()), Stream.of(more))
            .toArray());
  }

  private Path out() {
    return folder.resolve("out.safetensors");
  }

  @Test
  void writesEveryBufferBackAndCounts() throws IOException {
    JsonNode counters = sim(PTX, "K", "\"x\", \"y\"", "--json").expect(0).json().get("counters");
    assertThat(TensorFile.read(out(), "y").toFloats()).containsExactly(2, 4, 6);
    assertThat(TensorFile.read(out(), "unused").toFloats()).containsExactly(1, 2, 3);
    assertThat(counters.get("sectors").asInt()).isEqualTo(3);
    assertThat(counters.get("bytes_used").asInt()).isEqualTo(36);
  }

  @Test
  void aLaunchThatPassesGetsAnEstimateForTheChosenDevice() throws IOException {
    String args = "\"x\", \"y\"";
    JsonNode time = sim(PTX, "K", args, "--json", "--device", "H200").expect(0).json().get("time");
    assertThat(time.get("estimated").asBoolean()).isTrue();
    assertThat(time.get("device").asString()).contains("H200");
    assertThat(time.get("limit").asString()).isEqualTo("launch");
    assertThat(time.get("microseconds").asDouble()).isBetween(1.0, 2.5);
    assertThat(sim(PTX, "K", args).out()).containsPattern("estimated time .*H100.*by launch");
    assertThat(sim(PTX, "K + 1", args).expect(1).out()).doesNotContain("estimated");
    assertThat(sim(PTX, "K", args, "--no-estimate").expect(0).out()).doesNotContain("estimated");
    sim(PTX, "K", args, "--device", "v100").expectRefusal(2, "unknown device 'v100'", "h200");
  }

  @Test
  void aFaultNamesItsKindPlaceThreadAndLine() throws IOException {
    assertThat(sim(PTX, "K + 1", "\"x\", \"y\"").expect(1).out())
        .contains("out-of-bounds", "thread (3, 0, 0)", "add.ptx:13")
        .doesNotContain(folder.toString());
    JsonNode finding = sim(PTX, "K + 1", "\"x\", \"y\"", "--json").json().get("findings").get(0);
    assertThat(finding.get("buffer").asString()).isEqualTo("x");
    assertThat(finding.get("offset").asInt()).isEqualTo(12);
    assertThat(sim(PTX, "K", "\"x\", \"y\"", "--unwritten", "y").expect(1).out())
        .contains("undefined-value");
    assertThat(sim(PTX, "2048", "\"x\", \"y\"").expect(1).out()).contains("invalid-launch");
  }

  @Test
  void mistakesAndUnknownInstructionsAreNotFaults() throws IOException {
    sim(PTX, "K", "\"x\"").expectRefusal(2, "kernel.json", "2 ");
    sim(PTX, "K * B", "\"x\", \"y\"", "--set", "b=2").expectRefusal(2, "--set", "'b'");
    sim(PTX, "K", "\"x\", \"y\"", "--k=-1").expectRefusal(2, "--k cannot be -1");
    sim(PTX, "K", "\"x\", \"z\"").expectRefusal(2, "in.safetensors", "'z'");
    sim(PTX.replace("ret;", "tcgen05.fence::before_thread_sync;"), "K", "\"x\", \"y\"")
        .expectRefusal(3, "add.ptx:17", "tcgen05");
  }

  @Test
  void theBatchAxisOfXIsNotCountedInBothBAndM() throws IOException {
    sim(PTX, "B * M * K", "\"x\", \"y\"").expect(0);
    Path in = folder.resolve("in.safetensors");
    Tensor values = Tensor.ofFloats(FloatType.F32, Shape.of(2, 2, 1), 1, 2, 3, 4);
    Safetensors.write(in, Map.of("x", values, "y", values), Map.of());
    for (String setting : List.of("B=2", "E=1")) {
      Outcome.of("sim", folder, "--in", in, "--out", out(), "--set", setting).expect(0);
      assertThat(TensorFile.read(out(), "y").toFloats()).containsExactly(2, 4, 6, 8);
    }
  }

  @Test
  void aMadeUpPointerAndALoopWithNoEndAreFindings() throws IOException {
    assertThat(sim(PTX, "K", "\"x\", \"u64:4096\"").expect(1).out()).contains("out-of-bounds");
    String counting = PTX.replace("ret;", "again: add.u32 %t, %t, 1; bra again;");
    assertThat(sim(counting, "K", "\"x\", \"y\"", "--steps", "1000").expect(1).out())
        .contains("endless-loop");
  }

  @Test
  void reproducesTheH100() throws IOException {

    try (Stream<Path> entries = Files.list(Checkout.conformance("ptx"))) {
      assertThat(entries.filter(Files::isDirectory)).isNotEmpty().allSatisfy(this::reproduces);
    }
  }

  private void reproduces(Path kernel) {
    Outcome.of(
            "sim",
            kernel.resolve("kernel.json"),
            "--in",
            kernel.resolve("input.safetensors"),
            "--out",
            out())
        .expect(0);
    try (Safetensors ours = Safetensors.open(out());
        Safetensors before = Safetensors.open(kernel.resolve("input.safetensors"));
        Safetensors changed = Safetensors.open(kernel.resolve("h100.safetensors"))) {
      before
          .tensors()
          .forEach(
              (name, unchanged) ->
                  assertThat(
                          ours.tensor(name)
                              .data()
                              .mismatch(changed.tensors().getOrDefault(name, unchanged).data()))
                      .as("the first wrong byte of %s in %s", name, kernel)
                      .isEqualTo(-1));
    }
  }
}
