package assay.simulator.differential;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.KernelFaultException;
import assay.simulator.Simulator;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Recorded jobs with one edit each, which the simulator must not pass. */
class FaultyTwinsTest {
  private static final String LOAD = "wmma.load.a.sync.aligned.row.m16n16k16.global.f16";

  @Test
  void aStrideThatMisalignsTheRows() {
    Job job = edited(MatrixJobs.ALL, LOAD, "], 32;", "], 20;");
    assertThatThrownBy(() -> replay(job))
        .isInstanceOf(KernelFaultException.class)
        .hasMessageContaining("stride of 20 elements is not a multiple of 8");
  }

  @Test
  void aPlainReadThatNoSwapChecks() {
    Job job =
        edited(
            KernelJobs.ALL,
            "language-O3-guess_and_swap",
            "atom\\.global\\.cas\\.b32(\\s+%\\w+, \\[%\\w+\\]), %\\w+,",
            "atom.global.max.s32$1,");
    assertThatThrownBy(() -> replay(job))
        .isInstanceOf(KernelFaultException.class)
        .hasMessageContaining("global-race");
  }

  @Test
  void anotherRoundingModeGivesAnotherDigest() {
    Job job = edited(LaneJobs.ALL, "lane-f32-f32-f32-0", "fma\\.rz\\.f32", "fma.rn.f32");
    assertThat(replay(job)).singleElement().asString().startsWith("fma.rz.f32 differs");
  }

  private static Job edited(List<Job> jobs, String name, String pattern, String replacement) {
    Job job = jobs.stream().filter(each -> each.name().equals(name)).findFirst().orElseThrow();
    String ptx = job.ptx().replaceAll(pattern, replacement);
    assertThat(ptx).isNotEqualTo(job.ptx());
    return new Job(
        name,
        ptx,
        job.entry(),
        job.grid(),
        job.block(),
        job.sharedBytes(),
        job.parameters(),
        job.answers());
  }

  private static List<String> replay(Job job) {
    try (Simulator simulator = new Simulator(1).withPtxas(null)) {
      return new Replay(simulator, new Recording()).differences(job);
    }
  }
}
