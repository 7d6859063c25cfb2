package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.CaseFile;
import assay.files.Safetensors;
import assay.files.search.TensorFile;
import assay.golden.Samples;
import assay.golden.junit.MatmulAssertions;
import assay.reference.Contract;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseFormat;
import assay.reference.format.Layout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.Document;
import tools.jackson.databind.JsonNode;

class FuzzCommandTest {
  private static final Path ZOO = Path.of(System.getProperty("assay.root"), "zoo");

  @TempDir Path folder;

  private Outcome fuzz(String kernel, Object... more) {
    return Outcome.of(
        Stream.concat(Stream.of("fuzz", ZOO.resolve(kernel), "--out", folder), Arrays.stream(more))
            .toArray());
  }

  @ParameterizedTest
  @CsvSource({
    "sound-nbits, 0, , ",
    "faulty-missing-barrier, 1, shared-race, 1 1 1",
    "faulty-zero-point-row-padding, 1, wrong-result, 1 32 2"
  })
  void theConformanceKernelsGetTheirVerdicts(
      String name, int exit, @Nullable String kind, @Nullable String shape) {

    JsonNode failure =
        fuzz(
                Checkout.conformance("kernels/" + name + "/kernel.json")
                    .toAbsolutePath()
                    .toString(),
                "--cases",
                60,
                "--json")
            .expect(exit)
            .json()
            .get("failure");
    if (kind != null) {
      assertThat(failure.get("kind").asString()).isEqualTo(kind);
      assertThat(failure.get("M") + " " + failure.get("K") + " " + failure.get("N"))
          .isEqualTo(shape);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "split-tickets",
        "split-atomics",
        "split-launches",
        "repacked",
        "strided",
        "experts",
        "options"
      })
  void aSoundKernelPassesWithEachExtension(String name) {
    assertThat(fuzz("sound/" + name, "--cases", 48, "--max-m", 4).expect(0).out())
        .contains("pass: ", "48 cases", "instructions");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ticket-not-reset             | M = 1, K = 1025, N = 1  | only on a second call
          never-cleared                | M = 1, K = 513, N = 1   | undefined-value
          packed-weights-clobbered     | M = 1, K = 1, N = 1     | only on a second call
          input-clobbered              | M = 1, K = 1, N = 1     | input-modified
          pitch-ignored-for-short-rows | M = 2, K = 1, N = 1     | only when a pitch is longer than its row
          gap-overwritten              | M = 1, K = 1, N = 1     | in the gap after row 0
          base-assumed-aligned         | M = 1, K = 8, N = 1     | less than 256-byte aligned
          indices-assumed-sorted       | B = 2, E = 2            | wrong-result
          group-unhandled              | M = 1, K = 1, N = 1     | only with group 512
          n-tail-unwritten             | M = 1, K = 1, N = 5     | only when N >= 5 and N % 4 == 1
          split-remainder-lost         | M = 1, K = 1025, N = 1  | term k = 1024 is missing from every output
          sums-undeclared              | M = 1, K = 32           | sums look like fp16
          flush-undeclared             | M = 1, K = 1, N = 1     | subnormals look flushed
          router-special-case          | M = 1, K = 2880, N = 32 | only when K == 2880
          column-in-16-bits            | M = 1, K = 1, N = 65537 | sampled
          """)
  void aFaultIsShrunkExplainedAndReplayed(String name, String shape, String explanation) {
    Outcome outcome = fuzz("faulty/" + name, "--cases", 600).expect(1);
    assertThat(outcome.out()).contains(shape, explanation);
    String command =
        outcome
            .out()
            .lines()
            .filter(line -> line.startsWith("  replay: "))
            .findFirst()
            .orElseThrow();
    Outcome again =
        Outcome.of(Pattern.compile(" +").splitAsStream(command.strip()).skip(2).toArray())
            .expect(1);
    assertThat(again.out().lines().limit(2))
        .containsExactlyElementsOf(outcome.out().lines().limit(2).toList());
  }

  @Test
  void theRunDoesNotDependOnTheThreadCount() {
    for (String kernel : List.of("faulty/row-tile-too-small", "sound/nvfp4")) {
      assertThat(
              fuzz(kernel, "--seed", 3, "--cases", 120, "--max-k", 999, "--threads", 1, "--json"))
          .isEqualTo(
              fuzz(kernel, "--seed", 3, "--cases", 120, "--max-k", 999, "--threads", 5, "--json"));
    }
  }

  @Test
  void aShortRunSaysWhatItDidNotReach() {
    assertThat(fuzz("sound/tree-f16", "--cases", 1).expect(0).out())
        .contains(
            "not checked: K above 1, though up to 65536 is claimed", "not checked: N above 1,");
    assertThat(
            fuzz(
                    "sound/tree-f16",
                    "--cases",
                    150,
                    "--max-m",
                    2,
                    "--max-k",
                    600,
                    "--max-n",
                    40,
                    "--json")
                .expect(0)
                .json()
                .get("not_checked"))
        .isEmpty();
  }

  @Test
  void aClaimWithNoSmallShapeIsSampled() {
    assertThat(
            fuzz("sound/tree-f16", "--cases", 4, "--requires", "K >= 8192 && N >= 200000")
                .expect(0)
                .out())
        .contains("not checked: of the floor", "only the cases asked for were run");
  }

  @Test
  void everyBlockRunsOnceEvenIfTheHostCannotHoldTheWeights() {
    String onlyShape = "M == 2 && K == 1280 && N == 40004";
    assertThat(
            fuzz("faulty/middle-block-idle", "--cases", 150, "--requires", onlyShape)
                .expect(1)
                .out())
        .contains("unwritten-output at M = 2, K = 1280, N = 40004");
  }

  @Test
  void aTooSmallScratchIsShrunkToItsEdge() {
    assertThat(
            fuzz("faulty/scratch-too-small", "--cases", 600, "--max-k", 2048, "--max-n", 8)
                .expect(1)
                .out())
        .contains("out-of-bounds at M = 33, K = 1025, N = 1 ");
  }

  @Test
  void shardsShareTheCases() {
    assertThat(
            IntStream.rangeClosed(1, 3)
                .map(
                    i ->
                        fuzz("sound/tree-f16", "--cases", 20, "--shard", i + "/3", "--json")
                            .expect(0)
                            .json()
                            .get("cases")
                            .asInt()))
        .containsExactly(7, 7, 6);
    fuzz("sound/tree-f16", "--shard", "0/3").expectRefusal(2, "count from 1");
  }

  @Test
  void flagsNarrowTheClaimAndChangeTheContract() {
    fuzz("faulty/sums-undeclared", "--cases", 30, "--sums", "f16").expect(0);
    JsonNode report =
        fuzz("sound/vector-bf16", "--cases", 30, "--requires", "K < 100", "--json")
            .expect(0)
            .json();
    assertThat(report.at("/coverage/never_executed/0").asString()).startsWith("kernel.ptx:");
  }

  @Test
  void junitXmlHoldsTheFailure() throws Exception {
    Path xml = folder.resolve("fuzz.xml");
    fuzz("faulty/n-tail-unwritten", "--cases", 100, "--junit", xml).expect(1);
    Document document =
        DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(xml.toFile());
    assertThat(document.getElementsByTagName("failure").item(0).getTextContent())
        .contains("N >= 5");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          , 'i32:N']    | ]                                              | has 5 entries, but 'kernel' takes 6
          i32:K         | i64:K                                          | args[4]: has 8 bytes
          'weight'      | 'wieght'                                       | did you mean 'weight'?
          'weight'      | 'scales'                                       | gives the product no 'scales'
          'dtype'       | 'bias': true, 'dtype'                          | never given 'bias'
          'entry'       | 'requires': 'K % 2 == 2', 'entry'              | requires: no shape
          'entry'       | 'requires': 'B > 1', 'entry'                   | B has no value here
          'entry'       | 'require': '1', 'entry'                        | did you mean 'requires'?
          'entry'       | 'buffers': {'tmp': {}}, 'entry'                | a scratch buffer needs 'bytes'
          'entry'       | 'buffers': {'x': {'align': 1}}, 'entry'        | less than one element
          'entry'       | 'buffers': {'x': {'pitch': 'K - 1'}}, 'entry'  | buffers.x.pitch: is 0
          'entry'       | 'buffers': {'y': {pitch_multiple: 1}}, 'entry' | no launch passes 'y.pitch'
          'entry'       | 'launches': [], 'entry'                        | 'entry' belongs in each launch
          'computes'    | '//computes'                                    | 'computes' is missing
          """)
  void aMistakeInTheFileIsNotAKernelFault(String right, String wrong, String cause)
      throws IOException {
    Files.copy(ZOO.resolve("sound/tree-f16/kernel.ptx"), folder.resolve("kernel.ptx"));
    String text =
        "{'ptx': 'kernel.ptx', 'entry': 'kernel', 'computes': {'format': 'dense', 'dtype': 'f16'}, 'grid': ['N', 'M'], 'block': 128,"
            + " 'args': ['x', 'weight', 'y', 'i32:M', 'i32:K', 'i32:N']}";
    Path file = Files.writeString(folder.resolve("kernel.json"), text.replace(right, wrong));
    Outcome.of("fuzz", file, "--cases", 1).expectRefusal(2, "kernel.json", cause);
  }

  @Test
  void backendsAreFuzzedByName() {
    JsonNode report = Outcome.of("fuzz", "--cases", 10, "--json").expect(0).json();
    assertThat(report.at("/coverage/reached").asInt())
        .isPositive()
        .isEqualTo(report.at("/coverage/total").asInt());
    Outcome failed =
        Outcome.of("fuzz", "--backend", "dropping", "--cases", 10, "--out", folder, "--json")
            .expect(1);
    Outcome.of(
            "fuzz",
            "--backend",
            "dropping",
            "--replay",
            failed.json().at("/failure/case").asString())
        .expect(1);
  }

  @Test
  void aBackendIsFuzzedAndReplayedWithTheUsersSettings() {
    String words = "fuzz --backend dropping --cases 3 --out=" + folder + " --option drop=";
    Outcome.of((Object[]) (words + "false").split(" ", -1)).expect(0);
    assertThat(Outcome.of((Object[]) (words + "true").split(" ", -1)).expect(1).out())
        .contains("--option drop=true --replay");
    fuzz("sound/tree-f16", "--option", "drop=true").expectRefusal(2, "for a backend");
  }

  @Test
  void aKernelThatASettingRulesOutIsNoFault() {
    Outcome outcome =
        Outcome.of("fuzz", "--backend", "sim", "--option", "fast-path=false", "--cases", 2);
    assertThat(outcome.expect(0).out()).contains("never executed: ").doesNotContain("qmv_fast");
  }

  @Test
  void junitXmlIsRefusedBeforeTheRunAndReplacesNoData() throws IOException {
    Path data = Files.writeString(folder.resolve("kernel.json"), "{}");
    fuzz("faulty/n-tail-unwritten", "--junit", data).expectRefusal(2, "--junit would replace");
    fuzz("faulty/n-tail-unwritten", "--junit", data.resolve("a.xml"))
        .expectRefusal(2, "cannot write");
    assertThat(folder.toFile().list()).containsExactly("kernel.json");
    assertThat(data).hasContent("{}");
  }

  @Test
  void simRunsSeveralLaunchesWithTheirScratch() {
    var samples = new Samples(1);
    Product product =
        Product.of(
            samples.weights(new DenseFormat(FloatType.BF16, Layout.NK), FloatType.BF16, 3, 4096),
            FloatType.BF16);
    Tensor x = samples.gaussian(FloatType.BF16, Shape.of(1, 4096), 1);
    var tensors = new HashMap<>(CaseFile.buffers(product));
    tensors.putAll(Map.of("x", x, "y", Tensor.zeros(DType.BF16, Shape.of(1, 3))));
    Path in = folder.resolve("in.safetensors");
    Path out = folder.resolve("out.safetensors");
    Safetensors.write(in, tensors, Map.of());
    Outcome.of("sim", ZOO.resolve("sound/split-launches"), "--in", in, "--out", out).expect(0);
    MatmulAssertions.assertRight(
        product, Input.of(product.weights(), x), Contract.DEFAULT, TensorFile.read(out, "y"));
  }
}
