package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.CannotCheckException;
import assay.reference.KernelFaultException;
import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Estimate;
import assay.reference.device.Estimate.Limit;
import assay.reference.device.Kernel;
import assay.reference.device.Launch;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EstimateTest {
  private static final String STORE = "st.global.u32 [%at], %i;";
  private static final String INCREMENT =
      "ld.global.u32 %v, [%at]; add.u32 %v, %v, 1; st.global.u32 [%at], %v;";

  @AutoClose private final Simulator device = new Simulator(1);

  /** Thread {@code %i} of the grid has its word at {@code %at}. */
  private Runnable launch(String body, DeviceBuffer buffer, long blocks, int threads) {
    String ptx =
        """
        .version 8.0
        .target sm_80
        .address_size 64
        .visible .entry k(.param .u64 buffer) {
          .reg .pred %p;
          .reg .b32 %i, %b, %n, %v, %w;
          .reg .b64 %base, %at;
          mov.u32 %i, %tid.x;
          mov.u32 %b, %ctaid.x;
          mov.u32 %n, %ntid.x;
          mad.lo.u32 %i, %b, %n, %i;
          ld.param.u64 %base, [buffer];
          mad.wide.u32 %at, %i, 4, %base;
        """
            + body
            + "\nret;\n}";
    Kernel kernel = device.load("k.ptx", ptx).kernel("k");
    var launch =
        new Launch(Dim3.of(blocks), Dim3.of(threads), 0, List.of(Argument.pointer(buffer)));
    return () -> device.launch(kernel, launch);
  }

  private static int[] words(DeviceBuffer buffer) {
    int[] words = new int[(int) buffer.bytes() / Integer.BYTES];
    buffer.read(0, MemorySegment.ofArray(words));
    return words;
  }

  @Test
  void anEstimateChangesNothingAndTimeRunsEveryBlock() {
    DeviceBuffer y = device.allocate("y", 4 * 64 * 32);
    Runnable increment = launch(INCREMENT, y, 64, 32);
    double estimate = device.estimate(increment, false).microseconds();
    assertThat(device.unwritten(y, 0, (int) y.bytes()).cardinality()).isEqualTo(y.bytes());
    assertThatThrownBy(increment::run).hasMessageContaining("undefined-value");
    y.fill((byte) 0);
    device.estimate(increment, false);
    assertThat(words(y)).containsOnly(0);
    assertThat(device.time(increment)).isEqualTo(estimate);
    assertThat(words(y)).containsOnly(1);
  }

  @Test
  void anEstimateLeavesUnwrittenInputsUnwritten() {
    DeviceBuffer x = device.allocate("x", 128);
    Runnable branch = launch("ld.global.u32 %v, [%at]; setp.eq.u32 %p, %v, 0; @%p ret;", x, 1, 32);
    device.estimate(branch, false);
    assertThatThrownBy(branch::run).hasMessageContaining("undefined-value");
  }

  @Test
  void aSampleThatStartsOverIsCountedOnce() {
    DeviceBuffer y = device.allocate("y", 8192);
    String load =
        ".const .u32 step; ld.const.u32 %w, [step]; mad.wide.u32 %at, %w, 4, %at;"
            + " ld.global.u32 %v, [%at];";

    // A store to the page that was read makes the launch start over.
    Estimate inPlace = device.estimate(launch(load + "st.u32 [%at], %v;", y, 1, 32), false);
    Estimate apart = device.estimate(launch(load + "st.u32 [%at+4096], %v;", y, 1, 32), false);

    assertThat(inPlace.limits().get(Limit.LATENCY)).isEqualTo(apart.limits().get(Limit.LATENCY));
  }

  @Test
  void aGridOfMillionsOfBlocksIsOnlySampled() {
    long bytes = 16L << 30;
    Estimate estimate =
        device.estimate(launch(INCREMENT, device.allocate("y", bytes), bytes / 4096, 1024), false);
    assertThat(estimate.limits().get(Limit.DRAM)).isBetween(2 * bytes / 3.35e6, 2 * bytes / 2.5e6);
  }

  @Test
  void whatOneLaunchWroteTheNextFindsInL2() {
    DeviceBuffer y = device.allocate("y", 4 << 20);
    Runnable store = launch(STORE, y, 1024, 1024);
    Runnable increment = launch(INCREMENT, y, 1024, 1024);
    Estimate apart = device.estimate(store, false).plus(device.estimate(increment, false));
    Estimate together =
        device.estimate(() -> List.of(store, increment).forEach(Runnable::run), false);
    assertThat(apart.limits().get(Limit.DRAM)).isGreaterThan(1.2);
    assertThat(together.limits().get(Limit.DRAM)).isLessThan(0.1);
    assertThat(together.microseconds()).isLessThan(apart.microseconds());
  }

  @Test
  void blocksThatWaitForEachOtherAreEstimatedTogether() {
    DeviceBuffer count = device.allocate("count", 4);
    count.fill((byte) 0);
    String meet =
        "atom.global.add.u32 %v, [%base], 1; again: ld.acquire.gpu.global.u32 %v, [%base];"
            + " setp.lt.u32 %p, %v, 20; @%p bra again;";
    assertThat(device.estimate(launch(meet, count, 20, 1), false).microseconds()).isPositive();
    assertThat(words(count)).containsExactly(0);
    assertThatThrownBy(() -> device.estimate(launch(meet, count, 19, 1), false))
        .isInstanceOf(CannotCheckException.class)
        .hasMessageContaining("cannot estimate k");
  }

  @Test
  void aLongListInBracketsDoesNotOverflowTheStack() {
    String unreached = "ret; prefetch.global.L2 [%at], [%at" + ", 0".repeat(50_000) + "];";

    Estimate estimate = device.estimate(launch(unreached, device.allocate("y", 4), 1, 1), false);

    assertThat(estimate.microseconds()).isPositive();
  }

  @Test
  void aRefusedLaunchHasNoEstimateAndTheDeviceRunsOn() {
    DeviceBuffer y = device.allocate("y", 8);
    assertThatThrownBy(() -> device.estimate(launch(STORE, y, 1, 2048), false))
        .isInstanceOf(KernelFaultException.class)
        .hasMessageContaining("1024 threads");
    launch(STORE, y, 1, 2).run();
    assertThat(words(y)).containsExactly(0, 1);
  }
}
