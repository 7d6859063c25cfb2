package assay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import assay.harness.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Kernels that compute the right numbers on one schedule, and are wrong on a GPU all the same. */
class FieldKernelsTest {
  private static final int CASES = 40;

  @TempDir Path out;

  @ParameterizedTest
  @CsvSource({
    "pdl-read-before-wait, global-race, before griddepcontrol.wait",
    "no-proxy-fence, global-race, no fence.proxy.async",
    "warpid-as-index, unwritten-output, never written",
    "activemask-as-promise, absent-lane, took no part"
  })
  void theFaultIsFound(String name, String kind, String message) {
    assertThat(fuzz(name).expect(1).out()).contains(kind, message);
  }

  @Test
  void aKernelThatWaitsFirstPasses() {
    fuzz("pdl-read-before-wait-fixed").expect(0);
  }

  @ParameterizedTest
  @CsvSource({"ld.param, 0", "shfl, 1"})
  void aLoneKernelMustWaitBeforeItReadsX(String before, int exit) throws IOException {
    Path kernel =
        Checkout.copy(Checkout.ROOT.resolve("zoo/sound/split-tickets"), out.resolve("kernel"));
    Path ptx = kernel.resolve("kernel.ptx");
    Files.writeString(
        ptx,
        Files.readString(ptx)
            .replaceFirst("\\.target \\w+", ".target sm_90")
            .replaceFirst(before, "griddepcontrol.wait; $0"));
    Outcome outcome = Outcome.of("fuzz", kernel, "--cases", CASES, "--out", out).expect(exit);
    assertThat(outcome.out().contains("'x' is read before griddepcontrol.wait"))
        .isEqualTo(exit == 1);
  }

  @Test
  void tooManyRegistersAreRefusedOrSaidToBeUnchecked() {
    Outcome outcome = fuzz("too-many-registers");
    if (ChildProcess.isOnPath("ptxas")) {
      assertThat(outcome.expect(1).out()).contains("invalid-launch", "registers");
    } else {
      assertThat(outcome.expect(0).out()).containsPattern("not checked: .*registers");
    }
  }

  @Test
  void anInstanceThatThePtxLacksIsRefused() {
    fuzz("other-template-type").expectRefusal(2, "gemv<half, half>", "gemv<__half, float>");
  }

  private Outcome fuzz(String name) {
    Path kernel = Checkout.conformance("field/kernels/" + name);
    return Outcome.of("fuzz", kernel, "--cases", CASES, "--out", out);
  }
}
