package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.Dim3;
import assay.reference.device.Finding;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Launches in clusters, and the scope between a block's and the device's. */
class ClusterTest {
  private static final String SYNC = "barrier.cluster.arrive; barrier.cluster.wait;\n";

  private final Rig rig = new Rig();

  private RunReport run(String body, int blocks, int size, RunOptions options) {
    rig.work.fill((byte) 0);
    return rig.device.run(
        rig.kernel(body), rig.launch(blocks, 1, 0).inClusters(Dim3.of(size)), options);
  }

  private List<Finding> findings(String body, int blocks, int size) {
    return run(body, blocks, size, RunOptions.DEFAULT).findings();
  }

  /** Block 0 hands a value to block 1 through global memory. */
  @ParameterizedTest
  @CsvSource({"cluster, 2, true", "gpu, 2, true", "cta, 2, false", "cluster, 1, false"})
  void aFlagReachesAsFarAsItsScope(String scope, int size, boolean sound) {
    String body =
        """
        setp.eq.u32 %p0, %b, 1; @%p0 bra L;
        st.global.b32 [%work+128], 7; st.release.SCOPE.global.b32 [%work], 1; ret;
        L: ld.acquire.SCOPE.global.b32 %r0, [%work]; setp.eq.u32 %p0, %r0, 0; @%p0 bra L;
        ld.global.b32 %r0, [%work+128]; st.global.b32 [%out], %r0;
        """;
    for (RunOptions.Order order : RunOptions.Order.values()) {
      List<Finding> findings =
          run(body.replace("SCOPE", scope), 2, size, RunOptions.DEFAULT.withOrder(order, 1))
              .findings();
      assertThat(findings.stream().map(Finding::kind).distinct())
          .isEqualTo(sound ? List.of() : List.of(Finding.Kind.GLOBAL_RACE));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', '', true",
    "'', .relaxed, false",
    "fence.acq_rel.cluster;, .relaxed, true",
    "fence.acq_rel.cta;, .relaxed, false",
    "fence.mbarrier_init.release.cluster;, .relaxed, false"
  })
  void theBarrierPublishesWhatIsReleased(String fence, String order, boolean sound) {
    String body =
        "mad.wide.u32 %d0, %b, 4, %work; st.global.b32 [%d0], 7;"
            + (fence + "barrier.cluster.arrive" + order + "; barrier.cluster.wait;")
            + "xor.b64 %d0, %d0, 4; ld.global.b32 %r0, [%d0];";
    assertThat(findings(body, 4, 2).isEmpty()).isEqualTo(sound);
  }

  @Test
  void aBlockMustHaveStartedAndNotEnded() {
    String give =
        "xor.b32 %r0, %b, 1; mov.u32 %r1, s; mapa.shared::cluster.u32 %r1, %r1, %r0; st.shared::cluster.b32 [%r1], 1;";
    assertThat(findings(SYNC + give + SYNC, 2, 2)).isEmpty();
    assertThat(findings(give + SYNC, 2, 2))
        .singleElement()
        .asString()
        .contains("may not have started");
    assertThat(findings(SYNC + give, 2, 2)).singleElement().asString().contains("can exit before");
    assertThat(findings(SYNC + give + SYNC, 2, 1)).first().asString().startsWith("out-of-bounds");
  }

  @Test
  void pairsOfHalvesCanOnlyBeAddedWithinABlock() {
    String add =
        "st.shared.b32 [s], 0;"
            + SYNC
            + "xor.b32 %r0, %b, FAR; mov.u32 %r1, s; mapa.shared::cluster.u32 %r1, %r1, %r0; red.cluster.shared::cluster.add.noftz.f16x2 [%r1], %r0;"
            + SYNC;
    assertThat(findings(add.replace("FAR", "0"), 2, 2)).isEmpty();
    assertThat(findings(add.replace("FAR", "1"), 2, 2))
        .singleElement()
        .asString()
        .contains("as one integer");
  }

  @Test
  void theBarrierWantsOneArrivalAndOneWaitOfEachWarp() {
    assertThat(findings("barrier.cluster.wait;", 2, 2))
        .singleElement()
        .asString()
        .startsWith("deadlock")
        .contains("0 of the 2");
    assertThat(findings("barrier.cluster.arrive;" + SYNC, 2, 2))
        .singleElement()
        .asString()
        .contains("twice");
    assertThat(findings("setp.eq.u32 %p0, %b, 1; @%p0 ret;" + SYNC, 2, 2)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"6, 4, no multiple", "17, 17, 1 to 16", "4, 0, 1 to 16"})
  void aGpuRefusesSomeSizes(int blocks, int size, String why) {
    assertThat(findings("", blocks, size))
        .singleElement()
        .asString()
        .startsWith("invalid-launch")
        .contains(why);
  }

  @Test
  void aChosenBlockBringsItsCluster() {
    String mark =
        SYNC
            + "mad.wide.u32 %d0, %b, 4, %work; mov.u32 %r0, %cluster_ctarank; add.u32 %r0, %r0, 1; st.global.b32 [%d0], %r0;";
    assertThat(run(mark, 6, 2, RunOptions.DEFAULT.withBlocks(List.of(3L))).blocks()).isEqualTo(2);
    assertThat(Rig.ints(rig.work, 6)).containsExactly(0, 0, 1, 2, 0, 0);
  }
}
