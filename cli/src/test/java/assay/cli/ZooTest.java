package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The fuzzer on the zoo, with one seed and few cases. scripts/zoo.py runs all of it at length. */
@Tag("sweep")
class ZooTest {
  private static final int MOST_CASES_TO_FIND = 500;
  private static final int CASES_TO_PASS = 30;

  /** These take seconds to find or to shrink. */
  private static final Set<String> SLOW =
      Set.of(
          "faulty/depth-exceeded",
          "faulty/pair-sum-in-16-bits",
          "faulty/dispatch-gap",
          "faulty/one-row-clamped",
          "faulty/counter-in-16-bits",
          "faulty/middle-block-idle",
          "faulty/long-block-offset",
          "faulty/router-special-case",
          "faulty/scratch-too-small",
          "faulty/fit-rounded-down",
          "faulty/offset-unsigned",
          "faulty/byte-offset-overflow",
          "faulty/size-in-16-bits",
          "faulty/last-wave-dropped",
          "faulty/storage-reused",
          "faulty/swizzle-ragged",
          "faulty/three-way-corner",
          "faulty/activation-sum-narrow",
          "faulty/one-term-lost",
          "faulty/largest-value-as-mask",
          "faulty/length-in-16-bits",
          "faulty/offset-through-float",
          "faulty/atomics-flush",
          "faulty/upper-rows-guard",
          "faulty/fp8-sums-undeclared",
          "faulty/division-by-reciprocal");

  @TempDir Path out;

  static List<ZooEntry> quickFaults() throws IOException {
    return ZooEntry.faulty().stream().filter(entry -> !SLOW.contains(entry.path())).toList();
  }

  @ParameterizedTest
  @MethodSource("quickFaults")
  void findsTheFaultAtAShapeThatCanShowIt(ZooEntry entry) {
    FuzzRun run = FuzzRun.of(entry.folder(), 1, MOST_CASES_TO_FIND, out, 2);
    assertThat(run.exit()).as("%s: %s", entry, run).isEqualTo(1);
    JsonNode failure = run.report().get("failure");
    long holds =
        entry
            .when()
            .evaluate(
                failure.get("M").asLong(), failure.get("K").asLong(), failure.get("N").asLong());
    assertThat(holds).as("%s needs %s: %s", entry, entry.when(), failure).isNotZero();
  }

  @ParameterizedTest
  @CsvSource({
    "sums-read-early, async-matrix, before the wgmma.wait_group",
    "wgmma-fenced-once, async-matrix, no wgmma.fence",
    "stage-released-early, async-matrix, a wgmma that reads it",
    "operand-not-fenced, shared-race, no fence.proxy.async",
    "count-too-large, deadlock, 1024 bytes more",
    "exit-while-read, shared-race, can exit",
    "arrival-of-block-scope, shared-race, two blocks",
    "fp8-sums-undeclared, wrong-result, f22"
  })
  void namesAFaultOfHoppers(String name, String kind, String words) {
    JsonNode failure =
        FuzzRun.of(ZooEntry.ZOO.resolve("faulty/" + name), 0, MOST_CASES_TO_FIND, out, 2)
            .report()
            .get("failure");
    assertThat(failure.get("kind").asString()).isEqualTo(kind);
    assertThat(failure.toString()).contains(words);
  }

  @Test
  void fuzzesOnTheChosenGpu() {
    Function<String, Outcome> onA100 =
        name ->
            Outcome.of(
                "fuzz",
                ZooEntry.ZOO.resolve("sound/" + name),
                "--device",
                "a100",
                "--cases",
                30,
                "--out",
                out);
    onA100.apply("mma-f16").expect(0);
    assertThat(onA100.apply("cluster-pull").expect(3).err())
        .contains("as an A100, runs PTX up to sm_80");
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 4, 5})
  void solvesARemainderAtASizeThatRunsWhole(int seed) throws IOException {
    ZooEntry entry =
        ZooEntry.faulty().stream()
            .filter(each -> each.path().equals("faulty/grid-remainder"))
            .findFirst()
            .orElseThrow();
    assertThat(FuzzRun.of(entry.folder(), seed, 200, out, 2).exit()).isEqualTo(1);
  }

  /** Sampled blocks leave the last outputs out, and whole shapes that large are seldom drawn. */
  @Test
  void findsTheOutputsThatACappedGridLeavesOut() throws IOException {
    Path sound = ZooEntry.ZOO.resolve("sound/split-launches");
    Files.copy(sound.resolve("kernel.ptx"), out.resolve("kernel.ptx"));
    Files.writeString(
        out.resolve("kernel.json"),
        """
        {"ptx": "kernel.ptx", "computes": {"format": "dense", "dtype": "bf16"},
         "limits": {"M": 1, "K": 2048}, "buffers": {"partial": {"bytes": "4 * N"}},
         "launches": [
          {"entry": "split", "grid": ["N"], "block": [32], "args": ["x", "weight", "partial", "i32:K", "i32:N"]},
          {"entry": "reduce", "grid": ["min((N + 63) / 64, 1000)"], "block": [64], "args": ["partial", "y", "i32:N", "i32:1"]}]}
        """);
    FuzzRun run = FuzzRun.of(out, 1, 130, out, 2);
    assertThat(run.report().at("/failure/kind").asString())
        .as("%s", run)
        .isEqualTo("unwritten-output");
    assertThat(run.report().at("/failure/N").asInt()).isGreaterThan(64_000);
  }

  /** With a stride of one, each block of the persistent grid repeats nearly all the work. */
  @Test
  void givesUpOnACaseThatCostsFarMoreThanPredicted() throws IOException {
    Path sound =
        ZooEntry.sound().stream()
            .filter(each -> each.path().equals("sound/cub-f32"))
            .findFirst()
            .orElseThrow()
            .folder();
    Files.copy(sound.resolve("kernel.json"), out.resolve("kernel.json"));
    String ptx = Files.readString(sound.resolve("kernel.ptx"));
    Files.writeString(out.resolve("kernel.ptx"), ptx.replace("%nctaid.x", "%nctaid.y"));

    FuzzRun run = FuzzRun.of(out, 1, 42, out, 2);

    assertThat(run.exit()).as("%s", run).isZero();
    assertThat(run.report().get("abandoned").toString()).contains("far more instructions");
  }

  @ParameterizedTest
  @MethodSource("assay.cli.ZooEntry#sound")
  void passesASoundKernel(ZooEntry entry) {
    FuzzRun run = FuzzRun.of(entry.folder(), 1, CASES_TO_PASS, out, 2);
    assertThat(run.exit()).as("%s: %s", entry, run).isZero();
    assertThat(run.report().get("cases").asInt()).isEqualTo(CASES_TO_PASS);
  }
}
