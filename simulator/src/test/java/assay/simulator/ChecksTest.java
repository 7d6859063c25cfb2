package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import assay.reference.device.PtxModule;
import assay.reference.device.RunOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

/** Each check trips on a faulty kernel and not on its twin, on every schedule and build. */
class ChecksTest {
  private static final Rig RIG = new Rig();
  private static final Map<String, PtxModule> BUILDS =
      Map.of("-O3", load("checks-O3"), "-G", load("checks-G"));

  private static PtxModule load(String name) {
    return RIG.device.load(name + ".ptx", Rig.resource("checks/" + name));
  }

  @ParameterizedTest(name = "{0}, fault {4}")
  @CsvFileSource(resources = "checks/twins.csv")
  void onlyTheFaultyTwinIsReported(
      String name, int blocks, int threads, int answer, int fault, Finding.Kind kind) {
    BUILDS.forEach(
        (build, module) -> {
          for (RunOptions.Order order : RunOptions.Order.values()) {
            RunOptions options = RunOptions.DEFAULT.withOrder(order, 3).withStepBudget(400_000);
            var sound = new Outcome(module.kernel(name), blocks, threads, 0, options);
            assertThat(sound.findings).as("%s %s", build, order).isEmpty();
            assertThat(sound.first).as("%s %s", build, order).isEqualTo(answer);
            assertThat(new Outcome(module.kernel(name), blocks, threads, fault, options).findings)
                .as("%s %s", build, order)
                .extracting(Finding::kind)
                .contains(kind);
          }
        });
  }

  @Test
  void aRaceNamesTheBufferTheThreadsAndBothLines() {
    Finding race = first("blocks_overlap", 2, 32);
    assertThat(race.memory()).contains(new Finding.Memory("out", 124));
    assertThat(race.toString())
        .matches(
            """
            global-race: offset 124 of 'out' is written by two blocks, .*
              written by block \\(1, 0, 0\\) thread \\(0, 0, 0\\) at checks-O3.ptx:\\d+ \\(checks.cu:\\d+\\)
              written by block \\(0, 0, 0\\) thread \\(31, 0, 0\\) at checks-O3.ptx:\\d+ \\(checks.cu:\\d+\\)""");
  }

  @Test
  void codeInlinedFromAHeaderIsReportedAtItsCall() {
    assertThat(first("not_in_own_mask", 1, 32).sites().getFirst().line().sourceFile())
        .isEqualTo("checks.cu");
  }

  @Test
  void anUndefinedValueNamesTheLoadThatFetchedIt() {
    Finding finding = first("unwritten_shared", 1, 64);
    assertThat(finding.memory().orElseThrow().buffer()).contains("part");
    assertThat(finding.memory().orElseThrow().offset()).isEqualTo(8);
    assertThat(finding.sites()).extracting(Finding.Site::action).containsExactly("used", "read");
    assertThat(finding.sites().getLast().thread()).isEqualTo(new Dim3(2, 0, 0));
  }

  @Test
  void aGridThatWaitsForItselfMustFitTheDevice() {
    Kernel kernel = BUILDS.get("-O3").kernel("grid_barrier");
    assertThat(new Outcome(kernel, 264, 1024, 0, RunOptions.DEFAULT).findings).isEmpty();
    assertThat(new Outcome(kernel, 265, 1024, 0, RunOptions.DEFAULT).findings)
        .singleElement()
        .asString()
        .startsWith("deadlock")
        .contains("holds only 264");
  }

  @Test
  void aLoopThatRepeatsItsStateIsFoundLongBeforeTheBudget() {
    assertThat(first("stuck_loop", 1, 1).message()).contains("repeats");
  }

  private static Finding first(String name, int blocks, int threads) {
    return new Outcome(BUILDS.get("-O3").kernel(name), blocks, threads, 1, RunOptions.DEFAULT)
        .findings.getFirst();
  }

  /** One launch on fresh buffers. */
  private static final class Outcome {
    final List<Finding> findings;
    final int first;

    Outcome(Kernel kernel, int blocks, int threads, int fault, RunOptions options) {
      RIG.work.fill((byte) 0);
      try (DeviceBuffer out = RIG.device.allocate("out", RIG.out.bytes())) {
        var arguments = new ArrayList<>(RIG.arguments(fault));
        arguments.set(0, Argument.pointer(out));
        var launch = new Launch(Dim3.of(blocks), Dim3.of(threads), 128, arguments);
        findings = RIG.device.run(kernel, launch, options).findings();
        first = Rig.ints(out, 1)[0];
      }
    }
  }
}
