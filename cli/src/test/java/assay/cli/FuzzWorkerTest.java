package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class FuzzWorkerTest {
  private static final String HELLO = "echo '{\"protocol\": 1}'; ";

  @TempDir Path folder;

  private Outcome script(String text, Object... more) {
    Stream<Object> words =
        Stream.of(
            "fuzz",
            "--worker",
            text,
            "--format",
            "dense",
            "--dtype",
            "f16",
            "--cases",
            5,
            "--out",
            folder);
    return Outcome.of(Stream.concat(words, Arrays.stream(more)).toArray());
  }

  @Test
  void aSoundWorkerPassesAndItsRefusalsAreCounted() {
    JsonNode report =
        Outcome.of(
                "fuzz",
                "--worker",
                SampleWorker.command("sound"),
                "--cases",
                60,
                "--max-m",
                4,
                "--json")
            .expect(0)
            .json();
    assertThat(report.at("/unsupported/0/reason").asString()).isEqualTo("two rows");
    assertThat(report.get("passed").asInt() + report.at("/unsupported/0/cases").asInt())
        .isEqualTo(60);
  }

  @Test
  void eachFaultyCombinationIsFoundAndReplays() {
    String worker = SampleWorker.command("faulty");
    JsonNode report =
        Outcome.of(
                "fuzz",
                "--worker",
                worker,
                "--cases",
                40,
                "--keep-going",
                "--out",
                folder,
                "--json")
            .expect(1)
            .json();
    assertThat(report.get("failures").valueStream().map(failure -> failure.get("group").asInt()))
        .containsExactlyInAnyOrder(64, 128);
    String saved = report.at("/failure/case").asString();
    Outcome.of("fuzz", "--worker", worker, "--replay", saved).expect(1);
    Outcome.of("fuzz", "--worker", SampleWorker.command("sound"), "--replay", saved).expect(0);
    Outcome.of("judge", saved).expect(1);
  }

  @Test
  void aCrashAnErrorAndAHangAreFindings() {
    assertThat(script(HELLO + "read call; echo boom >&2; exit 7").expect(1).out())
        .contains("crash at M = 1, K = 1, N = 1", "exited with code 7", "boom");
    assertThat(
            script(
                    HELLO
                        + "while read call; do echo '{\"status\": \"error\", \"reason\": \"bad\"}'; done")
                .expect(1)
                .out())
        .contains("reports: bad");
    assertThat(
            script(HELLO + "sleep 60", "--timeout", 0.1, "--json")
                .expect(1)
                .json()
                .at("/failure/kind")
                .asString())
        .isEqualTo("hang");
  }

  @Test
  void refusingEverythingIsNoPass() {
    Outcome outcome =
        script(HELLO + "while read call; do echo '{\"status\": \"unsupported\"}'; done", "--json")
            .expect(3);
    assertThat(outcome.json().get("verdict").asString()).isEqualTo("unsupported");
  }

  @Test
  void oneAnswerAmongRefusalsIsAnErrorInJunitToo() {
    Path junit = folder.resolve("fuzz.xml");
    Outcome.of("fuzz", "--worker", SampleWorker.command("once"), "--cases", 200, "--junit", junit)
        .expect(3);
    assertThat(junit).content().contains("errors=\"1\"", "only 1 of the cases could be judged");
  }

  @Test
  void linesMayHaveAByteOrderMarkAndCrlf() {
    String hello = "printf '\\357\\273\\277{\"protocol\": 1}\\r\\n'; ";
    String reply = "printf '{\"status\": \"unsupported\", \"reason\": \"heard\"}\\r\\n'";
    assertThat(script(hello + "while read call; do " + reply + "; done").expect(3).out())
        .contains("heard");
  }

  @Test
  void breakingTheProtocolIsBadInput() {
    script("exit 5").expectRefusal(2, "before its first line", "code 5");
    script("echo '{\"protocl\": 1}'").expectRefusal(2, "first line", "'protocol' is missing");
    script(HELLO + "read call; echo '{\"status\": \"ok\"}'").expectRefusal(2, "answer.safetensors");
    script(HELLO + "read call; echo '{oops'").expectRefusal(2, "not valid JSON");
    Outcome.of("fuzz", "--worker", HELLO + "read call").expectRefusal(2, "--format and --dtype");
  }
}
