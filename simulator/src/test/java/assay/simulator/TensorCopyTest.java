package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import assay.reference.device.Finding;
import assay.reference.device.Kernel;
import assay.reference.device.RunOptions;
import assay.reference.device.TensorMap;
import assay.reference.device.TensorMap.Axis;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The checks on bulk and tensor copies that the zoo has no kernel for. */
class TensorCopyTest {
  private static final String START =
      """
      .shared .align 128 .b8 tile[128]; .shared .align 8 .b64 bars[2];
      mbarrier.init.shared.b64 [bars], 1; mbarrier.init.shared.b64 [bars+8], 1;
      """;
  private static final String EXPECT = "mbarrier.arrive.expect_tx.shared.b64 _, [bars], 128;\n";
  private static final String LOAD =
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%work, {4, 9}], [bars];\n";
  private static final String AWAIT =
      "{ L: mbarrier.try_wait.parity.shared.b64 %p0, [bars], 0; @!%p0 bra L; }\n";
  private static final String KEEP =
      "ld.shared.b32 %r0, [tile+4]; ld.shared.b32 %r1, [tile+64]; st.global.v2.b32 [%out], {%r0, %r1};\n";
  private static final String WHOLE = START + EXPECT + LOAD + AWAIT + KEEP;
  private static final String STORE =
      """
      st.shared.v4.b32 [s], {1, 2, 3, 4}; fence.proxy.async;
      cp.async.bulk.global.shared::cta.bulk_group [%out], [s], 16; cp.async.bulk.commit_group;
      """;

  private final Rig rig = new Rig();

  /** {@code work} holds a map of {@code in} in rows of 100, with a box of 16 by 2. */
  private List<Finding> run(int rows, String body) {
    var map =
        new TensorMap(
            TensorMap.Element.U32,
            rig.in.address(),
            List.of(new Axis(100, 4, 16, 1), new Axis(rows, 400, 2, 1)),
            0,
            false);
    rig.work.write(0, MemorySegment.ofArray(map.bytes()));
    return rig.device
        .run(rig.kernelFor("sm_90a", "", body), rig.launch(1, 1, 0), RunOptions.DEFAULT)
        .findings();
  }

  private void expect(String start, String part, String body) {
    assertThat(run(10, body)).first().asString().startsWith(start).contains(part);
  }

  /**
   * Warp 1 waits for the first of two phases. Warp 0 ends the second soon, or when it is told to.
   */
  @ParameterizedTest
  @CsvSource({"false, deadlock", "true, ''"})
  void aWarpThatCanMissAPhaseDoesInSomeOrder(boolean told, String finding) {
    String body =
        """
        .shared .align 8 .b64 full, empty, never, busy;
        setp.eq.u32 %p1, %t, 0; setp.eq.u32 %p2, %t, 32;
        @%p1 mbarrier.init.shared.b64 [full], 1; @%p1 mbarrier.init.shared.b64 [empty], 1;
        @%p1 mbarrier.init.shared.b64 [never], 1; @%p1 mbarrier.init.shared.b64 [busy], 1;
        bar.sync 0; @%p2 bra WATCH; @!%p1 ret;
        PAUSE mbarrier.arrive.shared.b64 _, [full];
        BETWEEN mbarrier.arrive.shared.b64 _, [full]; ret;
        WATCH: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0; @!%p0 bra WATCH;
        mbarrier.arrive.shared.b64 _, [empty];
        """
            .replace("BETWEEN", told ? AWAIT.replace("bars", "empty") : "PAUSE")
            .replace(
                "PAUSE",
                """
                { mov.u32 %r0, 0; L: mbarrier.test_wait.parity.shared.b64 %p0, [never], 0;
                  mbarrier.arrive.shared.b64 _, [busy];
                  add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 4; @%p0 bra L; }
                """);
    Kernel kernel = rig.kernelFor("sm_90a", "", body);
    assertThat(rig.device.run(kernel, rig.launch(1, 64, 0), RunOptions.DEFAULT).findings())
        .isEmpty();
    RunOptions shuffled = RunOptions.DEFAULT.withOrder(RunOptions.Order.SHUFFLED, 1);
    assertThat(
            rig.device.run(kernel, rig.launch(8, 64, 0), shuffled).findings().stream()
                .map(each -> each.kind().label())
                .collect(Collectors.joining()))
        .isEqualTo(finding);
  }

  @ParameterizedTest
  @CsvSource({"test_wait, 4", "test_wait, 200", "try_wait, 1", "try_wait, 5"})
  void aLoopThatGivesUpReadsTooEarly(String look, int tries) {
    String loop = givingUp(look, tries);
    expect("async-copy", "'tile'", START + EXPECT + LOAD + loop + KEEP);
    assertThat(run(10, START + EXPECT + LOAD + loop + AWAIT + KEEP)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"test_wait, 100000", "try_wait, 100"})
  void aTimeoutThatNoCopyOutlastsIsSound(String look, int tries) {
    assertThat(run(10, START + EXPECT + LOAD + givingUp(look, tries) + "@!%p0 trap;" + KEEP))
        .isEmpty();
  }

  /** The second warp looks once, at a phase that the first has ended or seen end. */
  @ParameterizedTest
  @CsvSource({"false, true, ''", "true, true, ''", "false, false, trap", "true, false, trap"})
  void aPhaseThatIsKnownToBeOverIsFoundSo(boolean copies, boolean told, String finding) {
    String copy =
        EXPECT
            + "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 128, [bars];"
            + AWAIT;
    String body =
        """
        .shared .align 128 .b8 tile[128]; .shared .align 8 .b64 bars[2];
        setp.eq.u32 %p1, %t, 32; @%p1 mbarrier.init.shared.b64 [bars], 1;
        fence.proxy.async; bar.sync 0; @!%p1 bra LOOK;
        """
            + (copies ? copy : "mbarrier.arrive.shared.b64 _, [bars];")
            + "LOOK: setp.lt.u32 %p2, %t, 32;"
            + (told ? "bar.sync 0;" : "")
            + "@!%p2 ret; mbarrier.test_wait.parity.shared.b64 %p0, [bars], 0; @!%p0 trap;";
    Kernel kernel = rig.kernelFor("sm_90a", "", body);
    assertThat(
            rig.device.run(kernel, rig.launch(1, 64, 0), RunOptions.DEFAULT).findings().stream()
                .map(each -> each.kind().label())
                .collect(Collectors.joining()))
        .isEqualTo(finding);
  }

  private static String givingUp(String look, int tries) {
    return """
        { mov.u32 %%r5, 0; L: mbarrier.%s.parity.shared.b64 %%p0, [bars], 0; @%%p0 bra DONE;
          add.u32 %%r5, %%r5, 1; setp.lt.u32 %%p1, %%r5, %d; @%%p1 bra L; DONE: }
        """
        .formatted(look, tries);
  }

  @Test
  void aRowOutsideTheTensorIsZeros() {
    assertThat(run(10, WHOLE)).isEmpty();
    assertThat(Rig.ints(rig.out, 2)).containsExactly(906, 0);
  }

  @Test
  void aTensorMayNotBeLargerThanItsBuffer() {
    assertThat(run(11, WHOLE.replace("{4, 9}", "{12, 9}")))
        .singleElement()
        .asString()
        .startsWith("out-of-bounds")
        .contains("'in'");
  }

  @Test
  void aBoxMustFitAndBeAligned() {
    expect("out-of-bounds", "'tile'", WHOLE.replace("tile[128]", "tile[112]"));
    expect(
        "misaligned",
        "128 bytes",
        WHOLE
            .replace("bytes [tile]", "bytes [s+16]")
            .replace("ld.shared.b32 %r0, [tile+4]", "ld.shared.b32 %r0, [s]"));
    expect("misaligned", "element 3", WHOLE.replace("{4, 9}", "{3, 9}"));
  }

  @Test
  void aMapMustBeValidAndSuitTheCopy() {
    expect("invalid-operand", "has a box of 0", WHOLE.replace("[%work, ", "[%work+128, "));
    expect("invalid-operand", "1 coordinates", WHOLE.replace("2d", "1d").replace("{4, 9}", "{4}"));
    expect(
        "invalid-operand",
        "__grid_constant__",
        ".local .align 64 .b8 copy[128]; cvta.local.u64 %work, copy;" + WHOLE);
  }

  @Test
  void aChangedMapNeedsBothFences() {
    String change = "tensormap.replace.tile.global_dim.global.b1024.b32 [%work], 1, 11;";
    String release = "fence.proxy.tensormap::generic.release.gpu;";
    String acquire = "fence.proxy.tensormap::generic.acquire.gpu [%work], 128;";
    assertThat(run(10, change + release + acquire + WHOLE)).isEmpty();
    assertThat(Rig.ints(rig.out, 2)).containsExactly(906, 1005);
    expect("global-race", "tensor map", change + acquire + WHOLE);
    expect("global-race", "tensor map", change + release + WHOLE);
  }

  @Test
  void aLaterCopysMbarrierSaysNothingOfAnEarlierCopy() {
    String later =
        (EXPECT
                + "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [%in], 128, [bars];"
                + AWAIT)
            .replace("[bars]", "[bars+8]");
    assertThat(run(10, START + EXPECT + LOAD + later + AWAIT + KEEP)).isEmpty();
    expect("async-copy", "'tile' is read", START + EXPECT + LOAD + later + KEEP + AWAIT);
  }

  @Test
  void aDeadlockTellsHowFarTheCountIsOff() {
    expect("deadlock", "64 bytes less", WHOLE.replace("[bars], 128", "[bars], 64"));
    expect("deadlock", "16 bytes more", WHOLE.replace("[bars], 128", "[bars], 144"));
  }

  @Test
  void aBlockMayNotExitUnderALoad() {
    expect("async-copy", "can exit", START + EXPECT + LOAD);
  }

  @Test
  void aWaitForTheReadFreesTheSourceButNotTheTarget() {
    String read = "cp.async.bulk.wait_group.read 0;";
    assertThat(run(10, STORE + read + "st.shared.b32 [s], 9;")).isEmpty();
    assertThat(run(10, STORE + "cp.async.bulk.wait_group 0; ld.global.b32 %r0, [%out];")).isEmpty();
    expect("async-copy", "a copy from it", STORE + "st.shared.b32 [s], 9;" + read);
    expect("async-copy", "a copy to it", STORE + read + "ld.global.b32 %r0, [%out];");
  }

  @Test
  void aStoreOfUnwrittenBytesIsFound() {
    expect(
        "undefined-value",
        "offset 16 of 's'",
        STORE.replace("], 16;", "], 32;") + "cp.async.bulk.wait_group 0;");
  }

  @ParameterizedTest
  @CsvSource({
    "8, 400, 16, 0, multiple of 16",
    "0, 404, 16, 0, stride of 404",
    "0, 400, 3, 0, rows of 12",
    "0, 400, 260, 0, box of 260",
    "0, 400, 16, 32, longer than its swizzle",
    "0, 400, 16, 16, cannot swizzle"
  })
  void theHostIsRefusedWhatADriverRefuses(
      long address, long stride, int box, int swizzle, String why) {
    List<Axis> axes = List.of(new Axis(100, 4, box, 1), new Axis(10, stride, 2, 1));
    assertThatThrownBy(() -> new TensorMap(TensorMap.Element.U32, address, axes, swizzle, false))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(why);
  }
}
