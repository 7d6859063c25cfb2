package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.cli.report.Pages;
import assay.files.CaseFile;
import assay.files.Safetensors;
import assay.golden.Samples;
import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportOptionTest {
  private static final Path ZOO = Path.of(System.getProperty("assay.root"), "zoo");

  @TempDir Path folder;

  private Document page(int exit, Object... words) throws IOException {
    Path report = folder.resolve("new/report.html");
    Outcome.of(Stream.concat(Arrays.stream(words), Stream.of("--report", report)).toArray())
        .expect(exit);
    return Pages.read(report);
  }

  private Document fuzz(int exit, Object... words) throws IOException {
    return page(
        exit, Stream.concat(Stream.of("fuzz", "--out", folder), Arrays.stream(words)).toArray());
  }

  private Path model(String name, Tensor weight) {
    Path file = folder.resolve("model.safetensors");
    Safetensors.write(file, Map.of(name, weight), Map.of());
    return file;
  }

  private static Tensor weights() {
    return new Samples(1).gaussian(FloatType.F16, Shape.of(40, 100), 0.02);
  }

  private static long sumOfBars(Document page, String style) {
    return page.select(".bars g." + style + " > text:last-child").eachText().stream()
        .mapToLong(count -> Long.parseLong(count.replace(",", "")))
        .sum();
  }

  @Test
  void verifyShowsEachProductsShareAndCountsEveryOutput() throws IOException {
    Path model = model("<script>\u202e.weight", weights());
    double share =
        Outcome.of("verify", model, "--json").json().get("products").get(0).get("share").asDouble();
    Document page = page(0, "verify", model);
    assertThat(Pages.verdict(page)).startsWith("Pass");
    List<String> row = Pages.rows(page, "Products").getFirst();
    assertThat(row.getFirst()).startsWith("<script>\\u202e").contains("K=100 N=40");
    assertThat(Double.parseDouble(row.get(2))).isBetween(share - 0.001, share + 0.001);
    assertThat(sumOfBars(page, "pass")).isEqualTo((1 + 4 + 16) * 40);
    assertThat(page.select(".fail")).isEmpty();
  }

  @Test
  void aNumberWhereANaNIsDueIsAnInfiniteShare() throws IOException {
    var stored =
        StoredCase.write(
            folder.resolve("case.safetensors"), StoredCase.NBITS, FloatType.F16, 1, 64, 16);
    stored.input().x().setDouble(63, Double.NaN);
    CaseFile.write(stored.file(), stored.product(), stored.input(), Map.of(), Map.of());
    Document dropped = page(1, "verify", stored.file(), "--backend", "dropping");
    String infinite =
        dropped.expectFirst(".bars g.fail:contains(infinite) > text:last-child").text();
    assertThat(Integer.parseInt(infinite)).as("all of y, and some of a probe's").isBetween(16, 32);
    assertThat(Pages.rows(dropped, "Products").getFirst()).contains("Fail", "infinite");
    assertThat(Pages.verdict(dropped)).isEqualTo("Fail 1 of 1 product failed");
    assertThat(dropped.expectFirst(".reason").text()).contains("wrong");
  }

  @Test
  void nothingCheckedDoesNotLookLikeAPass() throws IOException {
    Path model = model("norm.weight", new Samples(1).gaussian(FloatType.F16, Shape.of(8), 1));
    Document page = page(3, "verify", model);
    assertThat(Pages.verdict(page)).isEqualTo("Not checked Nothing could be checked");
    assertThat(page.select(".pass, .bars")).isEmpty();
  }

  @Test
  void fuzzMapsTheWrongOutputsAndPlotsBothKindsOfShape() throws IOException {
    Document page = fuzz(1, ZOO.resolve("faulty/n-tail-unwritten"), "--cases", 400);
    assertThat(Pages.verdict(page)).isEqualTo("Fail unwritten-output at M = 1, K = 1, N = 5");
    assertThat(page.select(".map .cells rect").eachAttr("x")).containsExactly("80%");
    assertThat(page.select(".map .cells rect").eachAttr("width")).containsExactly("20%");
    assertThat(page.select(".pair .pass > *")).isNotEmpty();
    assertThat(page.select(".pair .fail > *")).isNotEmpty();
    List<List<String>> shapes = Pages.rows(page, "Shapes tried");
    assertThat(shapes.getFirst()).startsWith("1", "1", "5");
    assertThat(shapes)
        .allSatisfy(
            row ->
                assertThat(row.get(3).equals("0") || Integer.parseInt(row.get(2)) % 4 == 1)
                    .isTrue());
    assertThat(page.text()).contains("--replay");
  }

  @Test
  void fuzzShowsTheFaultingLineAndSoDoesAReplay() throws IOException {
    Path kernel = ZOO.resolve("faulty/k-tail-overrun");
    Document page = fuzz(1, kernel, "--cases", 400);
    int line = Integer.parseInt(page.expectFirst(".fault span").text());
    assertThat(page.expectFirst("pre").text()).contains("kernel.ptx:" + line);
    assertThat(page.expectFirst(".fault code").text())
        .isEqualTo(Files.readAllLines(kernel.resolve("kernel.ptx")).get(line - 1))
        .startsWith("ld.global");
    String saved = page.select("pre").last().text().replaceFirst(".* --replay ", "");
    assertThat(fuzz(1, kernel, "--replay", saved).expectFirst(".fault span").text())
        .isEqualTo("" + line);
  }

  @Test
  void aPassShowsTheLinesThatNeverRanInEachLaunchsOwnFile() throws IOException {
    Path sound = ZOO.resolve("sound/split-launches");
    Files.copy(sound.resolve("kernel.ptx"), folder.resolve("kernel.ptx"));
    Files.copy(
        sound.resolve("kernel.ptx"),
        Files.createDirectory(folder.resolve("late")).resolve("kernel.ptx"));
    Files.writeString(
        folder.resolve("kernel.json"),
        Files.readString(sound.resolve("kernel.json"))
            .replace(
                "\"ptx\": \"kernel.ptx\", \"grid\"", "\"ptx\": \"late/kernel.ptx\", \"grid\""));
    Document page = fuzz(0, folder, "--cases", 12, "--max-k", 64, "--max-n", 64, "--max-m", 2);
    assertThat(Pages.verdict(page)).isEqualTo("Pass No fault in 12 cases");
    assertThat(page.select(".fault, .map, .fail > *")).isEmpty();
    assertThat(page.select("figcaption code").eachText())
        .containsExactly("kernel.ptx", "late/kernel.ptx");
    List<String> stores =
        page.select(".listing:first-of-type .row:contains(st.global) > span").eachText();
    assertThat(stores).as("one each in whole, split and reduce").hasSize(3);
    assertThat(page.select(".listing"))
        .extracting(listing -> listing.select(".missed:contains(st.global) > span").text())
        .containsExactly(stores.get(1), stores.get(2));
  }

  @Test
  void aBackendHasAMapAndNoListing() throws IOException {
    Document page =
        fuzz(
            1,
            "--backend",
            "dropping",
            "--format",
            "dense",
            "--dtype",
            "f16",
            "--requires",
            "M * K * N < 256",
            "--cases",
            20);
    assertThat(page.select(".map .cells rect")).hasSize(1);
    assertThat(page.select(".listing")).isEmpty();
  }

  @Test
  void aWorkersLastWordsStayText() throws IOException {
    String worker = "echo '{\"protocol\": 1}'; read call; echo '<script>' >&2; exit 7";
    Document page =
        fuzz(1, "--worker", worker, "--format", "dense", "--dtype", "f16", "--cases", 5);
    assertThat(Pages.verdict(page)).startsWith("Fail crash at");
    assertThat(page.expectFirst("pre").text()).contains("<script>");
    assertThat(page.select(".listing, .map")).isEmpty();
  }

  @Test
  void aCaseHasABarForEachPathAndSaysThatItHasNoPeers() throws IOException {
    Document page =
        page(0, "profile", "case", "--backend", "ticking", "--m", 2, "--k", 64, "--n", 8);
    assertThat(Pages.verdict(page)).isEqualTo("Pass nbits_small_m takes 10 µs (estimated)");
    assertThat(page.select(".bars rect").eachAttr("width")).containsExactly("50%", "100%");
    assertThat(page.text())
        .contains("K=64 N=8", "no read floor", "no cuBLAS", "Each call was checked");
  }

  @Test
  void aCallThatWasOnlyEstimatedIsNotCalledChecked() throws IOException {
    Document page = page(0, "profile", "case", "--backend", "sim", "--k", 1024, "--n", 512);
    assertThat(page.text())
        .contains("estimated and not checked")
        .doesNotContain("Each call was checked");
  }

  @Test
  void latencyAlsoTimesThePathThatDispatchPassedOver() throws IOException {
    Document page =
        page(0, "profile", "latency", "--backend", "ticking", "--shapes", "64x16", "--m", "1,2,8");
    assertThat(Pages.verdict(page))
        .isEqualTo("Pass Times of 1 product at 3 values of M (estimated)");
    assertThat(page.select("th").eachText())
        .containsExactly("M", "nbits_gemv", "nbits_small_m", "dequantize_gemm");
    assertThat(Pages.rows(page, "Time against M"))
        .containsExactly(
            List.of("1", "10", "", ""), List.of("2", "", "10", "20"), List.of("8", "", "10", "20"));
    assertThat(page.text()).contains("No crossover among these M", "estimated µs");
  }

  @Test
  void aSweepShowsWhatTuningChanged() throws IOException {
    String words =
        "profile sweep --backend ticking --shapes 32x2 --m 2,100 --bits 4 --group 32 --zero-points none --dtype f16";
    Document page = page(0, (Object[]) words.split(" ", -1));
    assertThat(Pages.verdict(page)).contains("1.41×");
    assertThat(Pages.rows(page, "tuned dispatch").getFirst())
        .endsWith("100", "dequantize_gemm 20 µs", "nbits_small_m 10 µs", "2.00×");
  }

  @Test
  void aRunThatStopsReplacesTheEarlierPass() throws IOException {
    page(0, "verify", model("w.weight", weights()));
    Document page =
        page(
            1,
            "profile",
            "case",
            "--backend",
            "dropping",
            "--format",
            "dense",
            "--k",
            64,
            "--n",
            8);
    assertThat(page.text())
        .startsWith("Fail")
        .contains("assay profile case", "short_loop", "was not timed");
  }

  @Test
  void aPathThatCannotBeWrittenIsRefusedBeforeTheRun() throws IOException {
    Path model = model("w.weight", weights());
    byte[] before = Files.readAllBytes(model);
    Outcome.of("verify", model, "--report", folder).expectRefusal(2, "cannot write", "folder");
    Outcome.of("verify", model, "--report", model.resolve("a/r.html"))
        .expectRefusal(2, "cannot write");
    Outcome.of("verify", model, "--report", folder.resolve("r".repeat(300)))
        .expectRefusal(2, "cannot write");
    Outcome.of("verify", "--report", model).expectRefusal(2, "would replace");
    Outcome.of("verify", "absent.onnx", "--report", folder.resolve("a/r.html"))
        .expectRefusal(2, "absent.onnx");
    assertThat(model).hasBinaryContent(before);
    assertThat(folder.toFile().list()).containsExactly("model.safetensors");
  }
}
