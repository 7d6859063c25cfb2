package assay.cli.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.files.io.Json;
import assay.reference.BadInputException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The protocol alone. The tests in python/ cover what is done with it. */
class ServerTest {
  /** Copies the first byte of a buffer to its third. */
  private static final String PTX =
      """
      .version 8.0
      .target sm_90
      .address_size 64
      .visible .entry copy(.param .u64 p) {
        .reg .b64 %a;
        .reg .b16 %v;
        ld.param.u64 %a, [p];
        ld.global.u8 %v, [%a];
        st.global.u8 [%a+2], %v;
        ret;
      }
      """;

  private static final String LAUNCH =
      """
      {"op": "launch", "device": "h100", "kernel": "k", "entry": "copy", "ptx": {"blob": 1},
       "grid": [1, 1, 1], "cluster": [1, 1, 1], "threads": 1, "shared": 0, "steps": 1000,
       "buffers": [{"name": "b", "lead": 3, "data": {"blob": 2}, "unwritten": {"blob": 3}}],
       "arguments": [{"buffer": 0, "offset": 3}]}""";

  private static String message(String... parts) {
    List<String> sizes = Stream.of(parts).map(part -> part.length() + "").toList();
    return String.join(" ", sizes) + "\n" + String.join("", parts);
  }

  private static List<Request> replies(String input) {
    var out = new ByteArrayOutputStream();
    new Server(new Channel(new ByteArrayInputStream(input.getBytes(UTF_8)), out)).serve();
    String greeting = "assay serve 1\n";
    assertThat(out.toString(UTF_8)).startsWith(greeting);
    var written = new ByteArrayInputStream(out.toByteArray(), greeting.length(), out.size());
    return Stream.generate(new Channel(written, out)::receive)
        .takeWhile(Optional::isPresent)
        .map(Optional::get)
        .toList();
  }

  @Test
  void aLaunchGivesBackWhatChangedAndWhatIsStillUnwritten() {
    Request reply = replies(message(LAUNCH, PTX, "a??d", "\6")).getFirst();
    Json changed = Request.list(reply.json(), "changed").getFirst();
    assertThat(reply.blob(changed.require("data")).toArray(ValueLayout.JAVA_BYTE))
        .containsExactly('a', 0, 'a', 'd');
    assertThat(reply.bits(changed.require("unwritten")).stream()).containsExactly(1);
  }

  @Test
  void aRequestThatFailsLeavesTheNextToBeAnswered() {
    List<Request> replies =
        replies(message("{\"op\": \"end\"}") + message(LAUNCH, PTX, "abc", "\1"));
    assertThat(replies.getFirst().text("exit")).isEqualTo("2");
    assertThat(replies.getLast().json().require("finding").require("kind").text())
        .isEqualTo("undefined-value");
  }

  @Test
  void aClientThatGoesDuringACallEndsTheRun() {
    String fuzz =
        """
        {"op": "fuzz", "name": "f", "device": "h100", "numbers": [], "seed": 0, "out": "unused",
         "claim": {"computes": {"format": "dense", "dtype": "f16"}}}""";
    List<Request> replies = replies(message(fuzz));
    assertThat(replies.getFirst().json().require("call").require("buffers").members())
        .containsOnlyKeys("x", "weight");
    assertThat(replies.getLast().text("exit")).isEqualTo("3");
  }

  @Test
  void typedTextIsRefused() {
    assertThatThrownBy(() -> replies("help\n"))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("for the Python package");
  }
}
