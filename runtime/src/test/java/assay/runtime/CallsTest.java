package assay.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The files {@code *.txt} are what {@code calls.c} printed on an H200, with CUDA 13 and driver 580.
 */
class CallsTest {
  @TempDir static Path folder;
  static String calls;

  @BeforeAll
  static void build() throws Exception {
    calls = Programs.build(folder, "calls", 13, "kernels.fatbin");
  }

  @Test
  void callsReturnWhatTheyDoOnHardware() throws Exception {
    Programs.Heard heard = Programs.run(calls);
    assertThat(heard.stops).isEmpty();
    List<String> recorded = new ArrayList<>(Files.readAllLines(Programs.resource("calls.txt")));
    // cuBLAS also complains in words.
    recorded.removeIf(line -> line.startsWith(" ** "));
    assertThat(heard.out.lines()).containsExactlyElementsOf(recorded);
    // It does these on purpose, to see what they do.
    assertThat(heard.findings)
        .allSatisfy(
            each ->
                assertThat(each.toString())
                    .containsAnyOf("update was refused", "from a host function"));
    assertThat(heard.exit).isZero();
  }

  @Test
  void olderRuntimeRefusesBadGridsBeforeTheDriverSeesThem() throws Exception {
    assertThat(Programs.run(Programs.build(folder, "calls", 12, "kernels.fatbin")).out.lines())
        .contains(
            "launch(fill, 0, 32, 0, LEGACY, args) = 9, then 9",
            "GLOBAL, launch(fill, 0, 1, 0, s, ARGS(&d, INT(0), INT(0))) = 9, status 1, end 0");
  }

  @ParameterizedTest
  @CsvSource({"wild, out-of-bounds", "misaligned, misaligned", "assert, trap"})
  void failedKernelSpoilsLaterCalls(String how, String kind) throws Exception {
    Programs.Heard heard = Programs.run(calls, how);
    assertThat(heard.out.lines().filter(line -> line.contains(" = ")))
        .containsExactlyElementsOf(Files.readAllLines(Programs.resource(how + ".txt")));
    assertThat(heard.findings)
        .extracting(each -> each.finding().kind().label())
        .containsExactly(kind);
  }
}
