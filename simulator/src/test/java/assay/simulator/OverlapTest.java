package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.Finding;
import assay.reference.device.Kernel;
import assay.reference.device.RunOptions;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Launches that start before the one ahead of them has ended. */
class OverlapTest {
  private static final String WAIT = "griddepcontrol.wait;";
  private static final String START_NEXT = "griddepcontrol.launch_dependents;";
  private static final String READ = "ld.global.u32 %r0, [%work];";
  private static final String WRITE = "st.global.u32 [%work], 7;";

  private final Rig rig = new Rig();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      st.global.u32 [%work], 7; | ld.global.u32 %r0, [%work]; | read before griddepcontrol.wait, while the launch ahead, k, may still write it
      st.global.u8 [%work+3], 7; | ld.global.nc.u32 %r0, [%work]; | may still write it
      st.global.u32 [%work], 7; | st.global.u32 [%work], 8; | written before griddepcontrol.wait
      ld.global.u32 %r0, [%work]; | st.global.u32 [%work], 8; | may still read it
      mad.wide.u32 %d0, %t, 4, %work; ld.global.u32 %r0, [%d0]; | st.global.u8 [%work+127], 8; | offset 127
      mad.wide.u32 %d0, %t, 8, %work; ld.global.u32 %r0, [%d0]; | st.global.u32 [%work+248], 8; | offset 248
      st.global.u32 [%work], 0; | red.global.add.u32 [%work], 1; | updated atomically before
      red.global.add.u32 [%work], 1; | ld.global.u32 %r0, [%work]; | may still write it
      st.global.u32 [%work], 7; | cp.async.ca.shared.global [s], [%work], 4; cp.async.wait_all; | read before
      """)
  void anAccessBeforeTheWaitRaces(String ahead, String access, String message) {
    String once = "setp.ne.u32 %p0, %t, 0; @%p0 exit;";
    String early = access.startsWith("cp") ? once + access : access;
    assertThat(run(ahead, early + WAIT))
        .singleElement()
        .asString()
        .startsWith("global-race")
        .contains(message);
    assertThat(run(ahead, WAIT + early)).isEmpty();
    assertThat(run(ahead, early)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ld.global.u32 %r0, [%work]; | ld.global.u32 %r0, [%work];
      st.global.u8 [%work+4], 7; | ld.global.u32 %r0, [%work];
      mad.wide.u32 %d0, %t, 4, %work; ld.global.u32 %r0, [%d0]; | st.global.u8 [%work+128], 8;
      mad.wide.u32 %d0, %t, 8, %work; ld.global.u32 %r0, [%d0]; | st.global.u32 [%work+4], 8;
      red.global.add.u32 [%work], 1; | red.global.add.u32 [%work], 1;
      st.global.u32 [%work], 7; st.release.gpu.u32 [%work+4], 1; | ld.acquire.gpu.u32 %r0, [%work+4]; ld.global.u32 %r0, [%work];
      """)
  void anyOtherMayComeBeforeIt(String ahead, String access) {
    assertThat(run(ahead, access + WAIT)).isEmpty();
  }

  @Test
  void aWaitThatIsNotExecutedStartsNothingEarly() {
    assertThat(run(WRITE, READ + "setp.ne.u32 %p0, %n, 0; @%p0 " + WAIT)).isEmpty();
  }

  @Test
  void oneThreadMayWaitForThoseThatItThenMeets() {
    String one = "setp.eq.u32 %p0, %t, 0; @%p0 " + WAIT;
    assertThat(run(WRITE, one + READ)).hasSize(1);
    assertThat(run(WRITE, one + "bar.sync 0;" + READ)).isEmpty();
  }

  @Test
  void orForThoseThatAwaitItsCopy() {
    String body =
        """
        setp.eq.u32 %p0, %t, 0;
        @%p0 mbarrier.init.shared.b64 [s], 1;
        bar.sync 0;
        @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [s], 16;
        @%p0 griddepcontrol.wait;
        @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s+16], [%work], 16, [s];
        L: mbarrier.try_wait.parity.shared.b64 %p1, [s], 0; @!%p1 bra L;
        """;
    assertThat(run(WRITE, body + READ)).isEmpty();
  }

  @Test
  void aLaunchThatStartsTheNextBeforeItsOwnWaitLeavesTheOneAheadRunning() {
    assertThat(run(WRITE, START_NEXT + WAIT, READ + WAIT)).hasSize(1);
    assertThat(run(WRITE, WAIT + START_NEXT, READ + WAIT)).isEmpty();
    assertThat(run(WRITE, WAIT, READ + WAIT)).isEmpty();
    assertThat(run(WRITE, START_NEXT, READ + WAIT)).isEmpty();
  }

  @Test
  void theHostEndsTheLaunchesAhead() {
    Kernel early = rig.kernel(READ + WAIT);
    for (Runnable host : List.<Runnable>of(rig.device::synchronize, () -> Rig.ints(rig.in, 1))) {
      rig.run(WRITE, 1, 1);
      host.run();
      assertThat(findings(early)).isEmpty();
    }
  }

  @Test
  void theCallersOwnKernelMayBeAhead() {
    Kernel early = rig.kernel(READ + WAIT);
    rig.device.assumeLaunchAhead(List.of(rig.out));
    assertThat(findings(early)).isEmpty();
    rig.device.assumeLaunchAhead(List.of(rig.work));
    assertThat(findings(early))
        .singleElement()
        .asString()
        .contains("the kernel ahead of this call");
  }

  @Test
  void blocksOnEveryThreadLeaveTheirFootprints() {
    var wide = new Rig(4);
    String slot = "mad.wide.u32 %d0, %b, 4, %work;";
    String slow = "mov.u32 %r1, 0; L: add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 5000; @%p0 bra L;";
    for (int offset = 64; offset < 256; offset += 28) {
      Kernel early = wide.kernel("ld.global.u32 %r0, [%work+" + offset + "];" + WAIT);
      wide.run(slow + slot + "st.global.u32 [%d0], 1;", 64, 1);
      assertThat(wide.device.run(early, wide.launch(1, 1, 0), RunOptions.DEFAULT).findings())
          .hasSize(1);
    }
  }

  /** The findings of the last of some launches, which follow each other with nothing between. */
  private List<Finding> run(String... bodies) {
    List<Kernel> kernels = Arrays.stream(bodies).map(rig::kernel).toList();
    rig.device.synchronize();
    for (Kernel ahead : kernels.subList(0, kernels.size() - 1)) {
      rig.device.launch(ahead, rig.launch(1, 32, 0));
    }
    return findings(kernels.getLast());
  }

  private List<Finding> findings(Kernel kernel) {
    return rig.device.run(kernel, rig.launch(1, 64, 0), RunOptions.DEFAULT).findings();
  }
}
