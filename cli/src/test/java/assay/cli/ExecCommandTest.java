package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ExecCommandTest {
  @TempDir static Path folder;
  static String faults;

  @BeforeAll
  static void build() {
    assumeTrue(
        System.getProperty("os.name").equals("Linux")
            && System.getProperty("os.arch").equals("amd64"));
    Path sources = Checkout.ROOT.resolve("runtime/src/test/resources/assay/runtime");
    faults = folder.resolve("faults").toString();
    String script =
        "cc -std=gnu11 -fpermissive -w -DFATBIN=\\\"\"$0/kernels.fatbin\"\\\" \"$0/faults.c\" -o \"$1\" -pthread"
            + " -L\"${ASSAY_CHANNEL%/*}\" -l:libcudart.so.13 -l:libcublas.so.13 -lcuda";
    Outcome.of("exec", "--", "sh", "-c", script, sources, faults).expectRefusal(3, "no kernel ran");
  }

  @Test
  void faultGoesToStderrAndToEveryFile() throws IOException {
    Path summary = folder.resolve("summary.json");
    Path page = folder.resolve("page.html");
    Path junit = folder.resolve("junit.xml");
    Outcome run =
        Outcome.of(
                "exec",
                "--summary",
                summary,
                "--report",
                page,
                "--junit",
                junit,
                "--",
                faults,
                "overrun")
            .expect(1);
    assertThat(run.out()).isEmpty();
    assertThat(run.err())
        .contains("out-of-bounds in fill", "FAIL: 1 fault in 5 launches of 1 kernel");
    JsonNode json = JsonMapper.shared().readTree(summary);
    assertThat(json.get("verdict").asString()).isEqualTo("fail");
    assertThat(json.get("program_exit").asInt()).isZero();
    assertThat(json.get("launches").asInt()).isEqualTo(5);
    assertThat(json.get("kernels").toString()).isEqualTo("[{\"name\":\"fill\",\"count\":5}]");
    assertThat(json.at("/findings/0/offset").asInt()).isEqualTo(256);
    assertThat(json.at("/findings/0/sites/0/source_line").asInt()).isEqualTo(15);
    assertThat(page).content().contains("Fault: out-of-bounds");
    assertThat(junit).content().contains("<failure message=\"out-of-bounds in fill");

    Outcome.of("exec", "--summary", summary, "--", faults, "overrun", "sound").expect(0);
    assertThat(summary).content().contains("\"pass\"");
    Outcome.of("exec", "--summary", summary, "--", "no-such-program", "--json")
        .expectRefusal(2, "no program");
    assertThat(summary).content().doesNotContain("\"pass\"");
  }

  @Test
  void whatWasNotCheckedIsNeitherPassNorFault() {
    Outcome.of("exec", "--", faults, "unimplemented").expectRefusal(3, "cudaCreateTextureObject");
    Outcome.of("exec", "--device", "a100", "--", faults, "overrun")
        .expectRefusal(3, "kernel fill", "code=compute_80");
    String hidden = "\"$0\" overrun sound; \"$0\" unimplemented; true";
    Outcome.of("exec", "--", "sh", "-c", hidden, faults)
        .expectRefusal(3, "cudaCreateTextureObject");
  }

  @Test
  void programThatFailsIsFault() {
    Outcome.of("exec", "--", "sh", "-c", "\"$0\" overrun sound; exit 5", faults)
        .expectRefusal(1, "0 faults", "exited with 5");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void programAndChannelEndWithAssay(boolean killed) throws Exception {
    String script = "echo \"$ASSAY_CHANNEL\"; exec \"$0\" endless";
    Path err = folder.resolve("err");
    Process assay =
        new ProcessBuilder(
                Outcome.javaCommand(
                    Main.class,
                    List.of(),
                    "exec",
                    "--steps",
                    1L << 60,
                    "--",
                    "sh",
                    "-c",
                    script,
                    faults))
            .redirectError(err.toFile())
            .start();
    Path channel = Path.of(assay.inputReader().readLine());
    ProcessHandle program =
        ProcessHandle.of(Long.parseLong(assay.inputReader().readLine())).orElseThrow();
    ProcessHandle warden = program.parent().orElseThrow();
    if (killed) {
      assay.destroyForcibly();
    } else {
      assay.destroy();
    }
    assay.waitFor();
    // Nothing may be there to reap the warden, but a zombie has no command.
    while (warden.info().command().isPresent()) {
      Thread.sleep(10);
    }
    assertThat(program.isAlive()).isFalse();
    assertThat(channel.getParent()).doesNotExist();
    assertThat(err).content().contains("so sh was stopped");
  }
}
