package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import assay.harness.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The fuzzer on host functions, and on calls that overlap. */
@Tag("sweep")
class HostCodeTest {
  private static final Path ZOO = Checkout.ROOT.resolve("zoo/host");

  @TempDir Path out;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "workspace-never-grows | cached-workspaces | out-of-bounds | only after a call at M = 1, K = 1, N = 1",
        "workspace-key-lacks-m | cached-workspaces | out-of-bounds | only when M >= 2",
        "workspace-sized-by-floor | cached-workspaces | out-of-bounds | was allocated in cached_workspace",
        "plan-cached-by-n | cached-workspaces | wrong-result | only after a call at",
        "reduces-on-default-stream | cached-workspaces | global-race | in the default stream",
        "workspace-shared-by-streams | cached-workspaces | global-race | only when two calls overlap",
        "launch-error-ignored | cached-workspaces | invalid-launch | no cudaGetLastError",
        "divides-by-zero | cached-workspaces | crash | SIGFPE",
        "staging-reused | cached-workspaces | global-race | repeated with no wait",
        "side-stream-not-joined | side-stream | global-race | kernel after the call",
        "side-stream-starts-early | side-stream | global-race | kernel before the call",
        "frees-too-soon | side-stream | out-of-bounds | was freed in on_the_side"
      })
  void aFaultIsFoundAndItsCaseTellsTheTwinApart(
      String faulty, String sound, String kind, String cause) {
    assumeTrue(ChildProcess.isOnPath("nvcc"), "there is no nvcc");
    JsonNode failure =
        failureOf(ZOO.resolve("faulty/" + faulty), ZOO.resolve("sound/" + sound), kind);
    assertThat(failure.toString()).contains(cause);
  }

  private JsonNode failureOf(Path faulty, Path sound, String kind) {
    JsonNode failure =
        Outcome.of("fuzz", faulty, "--cases", 300, "--out", out, "--json")
            .expect(1)
            .json()
            .get("failure");
    assertThat(failure.get("kind").asString()).isEqualTo(kind);
    JsonNode replays =
        Outcome.of("fuzz", faulty, sound, "--replay", out, "--json").expect(1).json();
    assertThat(replays.at("/runs/0/reason").asString()).isEqualTo(kind);
    assertThat(replays.at("/runs/1/verdict").asString()).isEqualTo("pass");
    return failure;
  }

  @Test
  void theSoundLaunchersPassInOneCommand() {
    assumeTrue(ChildProcess.isOnPath("nvcc"), "there is no nvcc");
    assertThat(
            Outcome.of("fuzz", ZOO.resolve("sound"), "--cases", 70, "--out", out).expect(0).out())
        .contains("'side_stream' returns 801", "2 runs: 2 passed");
  }

  @Test
  void countersThatTwoStreamsShareAreARace() {
    Path twin = Checkout.conformance("field/kernels/counter-shared-by-streams-fixed");
    JsonNode failure =
        failureOf(
            Checkout.conformance("field/kernels/counter-shared-by-streams"), twin, "global-race");
    assertThat(failure.get("message").asString()).contains("same atomic counter");
    Outcome.of("fuzz", twin, "--cases", 60, "--out", out).expect(0);
  }

  /** Needs a C compiler, and no nvcc. */
  private Path library(String ptx, String... flags) throws IOException, InterruptedException {
    assumeTrue(ChildProcess.isOnPath("cc"), "there is no C compiler");
    Path folder = Checkout.copy(Checkout.ROOT.resolve("examples/library"), out.resolve("library"));
    Path source = folder.resolve("gemv.c");
    Files.writeString(
        source,
        Files.readString(source)
            .replace(
                "getenv(\"GEMV_PTX\")", '"' + Checkout.TUTORIAL.resolve(ptx).toString() + '"'));
    var command =
        new ArrayList<>(
            List.of("cc", "-shared", "-fPIC", "-o", folder + "/libgemv.so", source.toString()));
    command.addAll(List.of(flags));
    Outcome.ofCommand(out, command).expect(0);
    return folder;
  }

  @Test
  void aBuiltLibraryGetsItsStructsByValue() throws IOException, InterruptedException {
    assertThat(
            Outcome.of("fuzz", library("gemv.ptx"), "--max-n", 4, "--cases", 100, "--out", out)
                .expect(1)
                .out())
        .contains("term k = 128 is missing");
    Outcome.of("fuzz", library("fixed/gemv.ptx"), "--cases", 30, "--out", out).expect(0);
  }

  @Test
  void aCallThatTheStandInLacksIsNoRefusal() throws IOException, InterruptedException {
    Outcome outcome =
        Outcome.of("fuzz", library("gemv.ptx", "-DcuLaunchKernel=cuNoSuchCall"), "--out", out);
    assertThat(outcome.expect(3).out()).contains("cuNoSuchCall");
  }

  @Test
  void aFunctionThatIsNotExportedIsAMistakeInTheFile() throws IOException, InterruptedException {
    Outcome.of("fuzz", library("gemv.ptx", "-Dgemv=other"), "--out", out)
        .expectRefusal(2, "has no function 'gemv'");
  }

  @Test
  void aWorkersLaunchesRunOnTheSimulator() {
    assumeTrue(ChildProcess.isOnPath("cc"), "there is no C compiler");
    JsonNode report =
        Outcome.of(
                "fuzz",
                "--worker",
                SampleWorker.command("cuda"),
                "--backend",
                "sim",
                "--cases",
                6,
                "--out",
                out,
                "--json")
            .expect(0)
            .json();
    assertThat(report.at("/coverage/reached").asInt()).isPositive();
  }

  @Test
  void aWorkerThatRunsNoKernelHasNotBeenCheckedOnTheSimulator() {
    assumeTrue(ChildProcess.isOnPath("cc"), "there is no C compiler");
    Outcome outcome =
        Outcome.of(
            "fuzz",
            "--worker",
            SampleWorker.command("sound"),
            "--backend",
            "sim",
            "--cases",
            5,
            "--out",
            out);
    assertThat(outcome.expect(3).out()).contains("without running a kernel");
  }
}
