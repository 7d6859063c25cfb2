package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.CannotCheckException;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.Launch;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.List;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The limits and instructions of each GPU. {@link PublishedProductsTest} has their arithmetic. */
class OtherGpusTest {
  private static List<Finding> run(Rig rig, Launch launch) {
    return rig.device
        .run(rig.kernelFor("sm_80", "", "ret;"), launch, RunOptions.DEFAULT)
        .findings();
  }

  @ParameterizedTest
  @CsvSource({"h100, 227", "a100, 163", "ADA, 99"})
  void aBlockHasThatGpusSharedMemory(String gpu, long kibibytes) {
    var rig = new Rig(new Simulator(1, gpu));
    LongFunction<Launch> launch =
        bytes -> new Launch(Dim3.of(1), Dim3.of(1), bytes, rig.arguments(0));
    assertThat(run(rig, launch.apply(kibibytes * 1024))).isEmpty();
    assertThat(run(rig, launch.apply(kibibytes * 1024 + 1)))
        .extracting(Finding::kind)
        .containsExactly(Finding.Kind.INVALID_LAUNCH);
  }

  /** Blocks of 1,024 threads wait until all have come. */
  @ParameterizedTest
  @CsvSource({"a100, 216", "ada, 128"})
  void onlySoManyBlocksRunAtOnce(String gpu, int blocks) {
    String body =
        """
        setp.ne.u32 %p0, %t, 0; @%p0 ret;
        red.global.add.u32 [%work], 1; mov.u32 %r1, %nctaid.x;
        L: ld.acquire.gpu.global.u32 %r0, [%work]; setp.lt.u32 %p0, %r0, %r1; @%p0 bra L;
        """;
    for (int more = 0; more <= 1; more++) {
      var rig = new Rig(new Simulator(1, gpu));
      RunReport report =
          rig.device.run(
              rig.kernelFor("sm_80", "", body),
              rig.launch(blocks + more, 1024, 0),
              RunOptions.DEFAULT);
      assertThat(report.findings()).hasSize(more);
    }
  }

  @ParameterizedTest
  @CsvSource({"a100, sm_86", "a100, sm_89", "ada, sm_90", "ada, sm_90a"})
  void codeForALaterGpuCannotBeChecked(String gpu, String target) {
    assertThatThrownBy(() -> new Rig(new Simulator(1, gpu)).kernelFor(target, "", "ret;"))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContaining("runs PTX up to");
  }

  @Test
  void onlyHopperHasClustersAndTimes() {
    var rig = new Rig(new Simulator(1, "a100"));
    assertThat(run(rig, rig.launch(2, 1, 0).inClusters(Dim3.of(2))))
        .singleElement()
        .asString()
        .contains("an A100 has no clusters");
    assertThatThrownBy(() -> rig.device.estimate(() -> {}, false))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContaining("no figures");
  }
}
