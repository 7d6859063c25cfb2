package assay.cli.report;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.Claim;
import assay.files.Computes;
import assay.golden.ShareHistogram;
import assay.golden.Verdict;
import assay.golden.Verification;
import assay.golden.fuzz.CaseCounts;
import assay.golden.fuzz.Failure;
import assay.golden.fuzz.FuzzReport;
import assay.golden.fuzz.Scope;
import assay.golden.fuzz.TriedShape;
import assay.golden.fuzz.WrongOutputs;
import assay.harness.Coverage;
import assay.harness.KernelCode;
import assay.reference.device.CodeLine;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.Test;

/** Results that are too large or too slow to come from a real run. */
class PagesTest {
  private static final Computes DENSE =
      Claim.parse("{\"computes\": {\"format\": \"dense\", \"dtype\": \"f16\"}}")
          .computes()
          .getFirst();

  @Test
  void noStringBecomesMarkupInTextOrInAnAttribute() {
    String name = "\"'></svg></style><script>&amp;<!--\u0000\u001b\u202e\ud800";
    var curves = new Curves(name);
    curves.picked(name, 1, 2);
    curves.picked(name, 2, 3);
    Document page =
        Pages.parse(
            new ProfilePage("profile", name, true, false, List.of(curves), List.of())
                .page()
                .html());
    String shown = "\"'></svg></style><script>&amp;<!--\\u0000\\u001b\\u202e\\ud800";
    assertThat(page.expectFirst("h3").text()).isEqualTo(shown);
    assertThat(page.expectFirst("svg[role]").attr("aria-label")).endsWith(shown);
  }

  @Test
  void theOneFailureAmongThousandsOfProductsComesFirst() {
    var verify = new VerifyPage(0);
    for (int i = 0; i < 20_000; i++) {
      Verdict verdict = i == 12_345 ? Verdict.FAIL : Verdict.PASS;
      double share = i == 12_345 ? 1.0001 : i / 40_000.0;
      var run = new Verification(1, null, verdict, share, ShareHistogram.EMPTY, 1, 0, "");
      verify.add(new VerifyPage.Product("model", "cpu", "w" + i, "", verdict, "", List.of(run)));
    }
    String html = verify.page(Verdict.FAIL).html();
    Document page = Pages.parse(html);
    assertThat(Pages.verdict(page)).isEqualTo("Fail 1 of 20,000 products failed");
    List<List<String>> rows = Pages.rows(page, "Products");
    assertThat(rows.get(0)).contains("Fail", "just over 1");
    assertThat(rows.get(1)).startsWith("w19999", "Pass", "0.5");
    assertThat(page.text()).contains("18,000 further rows left out");
    assertThat(html.length()).isLessThan(2_000_000);
  }

  @Test
  void aHugePtxAndALongSearchMakeASmallPageThatStillShowsTheFault() {
    int length = 200_000;
    var code =
        new CodeBook(
            Path.of("kernel.json"),
            List.of(
                new KernelCode(
                    "k.ptx", Path.of("k.ptx"), "add.s32 %r1, %r1, 1;\n".repeat(length) + "trap;")));
    List<CodeLine> odd = IntStream.range(0, length / 2).mapToObj(i -> line(2 * i + 1)).toList();
    List<CodeLine> even = IntStream.range(0, length / 2).mapToObj(i -> line(2 * i + 2)).toList();
    var random = new Random(1);
    List<TriedShape> shapes =
        Stream.generate(
                () ->
                    new TriedShape(
                        random.nextInt(1, 65),
                        1 + (random.nextInt(65_536) >> random.nextInt(16)),
                        1 + (random.nextInt(262_144) >> random.nextInt(18)),
                        1,
                        0,
                        0))
            .limit(100_000)
            .toList();
    var site = new Finding.Site("trap", Dim3.of(0), Dim3.of(0), line(length + 1));
    var failure =
        new Failure(
            "trap", "", DENSE, 1, 1, 1, 1, 1, List.of(), List.of(site), Optional.empty(), _ -> {});
    var coverage = new Coverage("instructions", odd.size(), length, List.of(), odd, even);
    var report =
        new FuzzReport(
            "k",
            List.of(),
            Verdict.FAIL,
            "trap",
            0,
            new CaseCounts(Scope.FLOOR, 1, 0, Map.of(), Map.of()),
            List.of(failure),
            coverage,
            shapes,
            List.of());
    String html = new FuzzPage(report, Map.of(), code).page().html();
    Document page = Pages.parse(html);
    assertThat(page.select(".row.fault").eachText())
        .isEqualTo(Collections.nCopies(2, "200001trap;fault: trap"));
    assertThat(page.text()).contains("100,000 lines never executed", "100,000 shapes passed");
    assertThat(html.length()).isLessThan(2_000_000);
  }

  private static CodeLine line(int number) {
    return new CodeLine("k.ptx", number, "", 0);
  }

  @Test
  void oneWrongOutputOfMillionsShowsInItsBlockAndUnjudgedOnesAreNotCalledRight() {
    var wrong = new WrongOutputs(List.of(new WrongOutputs.Run(63, 262_143, 1)), true);
    var failure =
        new Failure(
            "wrong-result",
            "",
            DENSE,
            64,
            1,
            262_144,
            1,
            1,
            List.of(),
            List.of(),
            Optional.of(wrong),
            _ -> {});
    Document page =
        Pages.parse(
            new Page("fuzz", Verdict.FAIL, "", new OutputMap(failure, wrong).draw()).html());
    assertThat(page.select(".cells rect").eachAttr("x")).containsExactly("99.22%");
    assertThat(page.select(".cells rect").eachAttr("y")).containsExactly("96.88%");
    assertThat(page.text()).contains("2 rows by 2,048 columns", "16,777,215 right, or not run");
  }

  @Test
  void theCrossoverIsWhereTwoPathsCrossAndNotWhereOneEnds() {
    var curves = new Curves("K=64 N=64");
    curves.picked("gemv", 1, 5);
    for (int m : List.of(16, 64, 256)) {
      curves.picked("small_m", m, m);
      curves.path("gemm", m, 128);
      curves.floor(m, 4);
      curves.cublas(m, 20);
    }
    Document page =
        Pages.parse(
            new ProfilePage("profile latency", "cuda", true, false, List.of(curves), List.of())
                .page()
                .html());
    assertThat(page.select(".crossover")).hasSize(1);
    assertThat(page.text())
        .contains(
            "between M = 64 and 256, near 128 by interpolation: small_m is faster below, and gemm above");
    assertThat(page.select(".legend li").eachText())
        .contains("gemv", "small_m", "gemm", "read floor", "cuBLAS, dense");
    assertThat(page.select("tbody tr").last().text()).isEqualTo("256 256 128 20 4");
    assertThat(page.text()).doesNotContainIgnoringCase("estimated");
  }
}
