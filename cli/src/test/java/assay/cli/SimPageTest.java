package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.cli.report.Pages;
import assay.files.Safetensors;
import assay.reference.DType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SimPageTest {
  private static final String SOURCE =
      """
      int t = threadIdx.x;
      float a = x[t] + x[0];
      float b = x[32 * t]; // </code><script>
      tile[32 * t] = a + b;
      """;

  private static final String PTX =
      """
      .version 8.0
      .target sm_80
      .address_size 64
      .file 1 "k.cu"
      .visible .entry k(.param .u64 x) {
        .reg .b32 %t, %s;
        .reg .b64 %x, %p;
        .reg .f32 %a, %b;
        .shared .align 4 .b8 tile[4224];
        .loc 1 1 1
        mov.u32 %t, %tid.x;
        ld.param.u64 %x, [x];
        .loc 1 2 1
        mad.wide.u32 %p, %t, 4, %x;
        ld.global.f32 %a, [%p];
        ld.global.f32 %a, [%x];
        .loc 1 3 1
        mad.wide.u32 %p, %t, 128, %x;
        ld.global.f32 %b, [%p];
        .loc 1 4 1
        mov.u32 %s, tile;
        mad.lo.u32 %s, %t, 128, %s;
        st.shared.f32 [%s], %b;
        ret;
      }
      """;

  private static final String STRIDED_LOAD = "float b = x[32 * t]; // </code><script>";

  @TempDir Path root;
  private Path folder;

  @BeforeEach
  void writeTheSource() throws IOException {
    folder = Files.createDirectory(root.resolve("kernel"));
    Files.writeString(folder.resolve("k.cu"), SOURCE);
  }

  /** One launch for each block size, on a buffer named {@code <script>}. */
  private Document sim(String ptx, int exit, Integer... blocks) throws IOException {
    Files.writeString(folder.resolve("k.ptx"), ptx);
    List<String> launches =
        List.of(blocks).stream()
            .map(
                "{\"entry\": \"k\", \"grid\": [1], \"block\": [%s], \"args\": [\"<script>\"]}"
                    ::formatted)
            .toList();
    Files.writeString(
        folder.resolve("kernel.json"), "{\"ptx\": \"k.ptx\", \"launches\": " + launches + "}");
    Path in = root.resolve("in.safetensors");
    Safetensors.write(in, Map.of("<script>", Tensor.zeros(DType.F32, Shape.of(1024))), Map.of());
    Path report = root.resolve("sim.html");
    Outcome.of(
            "sim", folder, "--in", in, "--out", root.resolve("out.safetensors"), "--report", report)
        .expect(exit);
    return Pages.read(report);
  }

  @Test
  void stridedAccessesComeFirstAndPackedOnesAreNotAmongThem() throws IOException {
    Document page = sim(PTX, 0, 32);
    assertThat(page.select("h2").eachText())
        .startsWith("Uncoalesced accesses", "Bank conflicts", "Counters by line");
    assertThat(Pages.rows(page, "Uncoalesced"))
        .containsExactly(List.of(STRIDED_LOAD + " k.cu:3", "896", "32", "12%"));
    assertThat(Pages.rows(page, "Bank conflicts"))
        .containsExactly(List.of("tile[32 * t] = a + b; k.cu:4", "31", "32", "32×"));
    assertThat(Pages.rows(page, "Counters").get(1))
        .startsWith("float a = x[t] + x[0]; k.cu:2", "3", "5");
  }

  @Test
  void severalLaunchesAddUpAndAFaultShowsInSourceAndPtx() throws IOException {
    assertThat(Pages.rows(sim(PTX, 0, 32, 16), "Bank conflicts").getFirst()).contains("46", "48");
    Document page = sim(PTX, 1, 32, 33);
    assertThat(Pages.verdict(page)).isEqualTo("Fail 1 fault: out-of-bounds");
    assertThat(page.expectFirst("pre").text()).contains("<script>", "thread (32, 0, 0)");
    assertThat(page.select(".fault code").eachText())
        .containsExactly(STRIDED_LOAD, "ld.global.f32 %b, [%p];");
    assertThat(Pages.rows(page, "Launches"))
        .extracting(row -> row.get(2))
        .containsExactly("(32, 1, 1)", "(33, 1, 1)");
  }

  @Test
  void withoutLocTheRowsAreLinesOfPtx() throws IOException {
    Document page = sim(PTX.replace(".loc", "//"), 0, 32);
    assertThat(Pages.rows(page, "Uncoalesced").getFirst().getFirst())
        .isEqualTo("ld.global.f32 %b, [%p]; k.ptx, line 19");
    assertThat(page.text()).contains("-lineinfo");
  }

  @Test
  void aMissingSourceLineIsShownByItsCostliestInstruction() throws IOException {
    Files.delete(folder.resolve("k.cu"));
    assertThat(Pages.rows(sim(PTX, 0, 32), "Uncoalesced").getFirst().getFirst())
        .isEqualTo("ld.global.f32 %b, [%p]; k.cu:3, shown as k.ptx, line 19");
  }

  @Test
  void aPageThatCannotBeWrittenInTheEndCostsNeitherTheResultNorTheOutput() throws IOException {
    sim(PTX, 0, 32);
    Path both = root.resolve("both");
    Outcome outcome =
        Outcome.of(
                "sim",
                folder,
                "--in",
                root.resolve("in.safetensors"),
                "--out",
                both,
                "--report",
                both,
                "--json")
            .expect(2);
    assertThat(outcome.json().get("verdict").asString()).isEqualTo("pass");
    assertThat(outcome.err()).contains("would replace");
    assertThat(both).hasSameBinaryContentAs(root.resolve("out.safetensors"));
  }

  @Test
  void aRefusedLaunchHasNoCounters() throws IOException {
    assertThat(sim(PTX, 1, 2048).text()).contains("invalid-launch", "No instruction ran");
  }

  @Test
  void onlyRegularFilesInTheKernelsFolderAreRead() throws IOException {
    Path outside = Files.writeString(root.resolve("kernel.txt"), "private\n".repeat(9));
    Files.createSymbolicLink(folder.resolve("link.cu"), outside);
    Files.createSymbolicLink(folder.resolve("up"), root);
    for (Object name :
        List.of(outside, "../kernel.txt", "link.cu", "up/kernel.txt", "gone.cu", ".")) {
      assertThat(sim(PTX.replace("k.cu", name.toString()), 1, 33).text())
          .doesNotContain("private")
          .contains("Source not shown: " + name, "ld.global.f32 %b, [%p];");
    }
    assertThat(sim(PTX.replace("k.cu", folder.resolve("k.cu").toString()), 0, 32).text())
        .contains(STRIDED_LOAD + " k.cu:3");
  }
}
