package assay.simulator.differential;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.AssayException;
import assay.simulator.Simulator;
import assay.simulator.internal.simd.Warmup;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** With every check on, the simulator finds no fault in any job and gives the H100's bits. */
class DifferentialTest {
  @Test
  void laneInstructions() {
    replay(LaneJobs.ALL);
  }

  @Test
  void matrixInstructions() {
    replay(MatrixJobs.ALL);
  }

  @Test
  void memoryInstructions() {
    replay(MemoryJobs.ALL);
  }

  @Test
  void warpInstructions() {
    replay(WarpJobs.ALL);
  }

  @Test
  void synchronizingInstructions() {
    replay(SynchronizationJobs.ALL);
  }

  @Test
  void warpgroupInstructions() {
    replay(WarpgroupJobs.ALL);
  }

  @Test
  void bulkAndTensorCopies() {
    replay(BulkJobs.ALL);
    replay(TensorJobs.ALL);
  }

  @Test
  void clusters() {
    replay(ClusterJobs.ALL);
  }

  @Test
  void wholeKernels() {
    replay(KernelJobs.ALL);
  }

  /** In a short run the vector code would never be warm enough to be used. */
  @Test
  void vectorCode() {
    Warmup.force(true);
    try {
      replay(MatrixJobs.ALL);
      replay(WarpgroupJobs.ALL);
      replay(KernelJobs.ALL.stream().filter(job -> job.name().startsWith("triton")).toList());
    } finally {
      Warmup.reset();
    }
  }

  private static void replay(List<Job> jobs) {
    assertThat(jobs).isNotEmpty();
    List<String> failures = new ArrayList<>();
    try (Simulator simulator = new Simulator().withPtxas(null)) {
      Replay replay = new Replay(simulator, new Recording());
      for (Job job : jobs) {
        try {
          failures.addAll(replay.differences(job));
        } catch (AssayException e) {
          failures.add(job.name() + ": " + e.getMessage());
        }
      }
    }
    assertThat(failures).isEmpty();
  }
}
