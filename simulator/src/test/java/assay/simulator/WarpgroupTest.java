package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import assay.reference.device.Finding;
import assay.reference.device.RunOptions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The checks on {@code wgmma} and {@code mma.sp} that the zoo has no kernel for. */
class WarpgroupTest {
  /** Every f16 of {@code b}, which lies between two other variables, is 1. */
  private static final String ONES =
      """
      .shared .align 128 .b8 b[256]; .shared .align 128 .b8 next[256];
      mov.u32 %r0, b; mad.lo.u32 %r0, %t, 2, %r0; st.shared.b16 [%r0], 0x3c00;
      st.shared.b32 [s], 0; st.shared.b32 [next], 0;
      fence.proxy.async; bar.sync 0;
      mov.u64 %d0, b; and.b64 %d0, %d0, 0x3ffff; shr.u64 %d0, %d0, 4; or.b64 %d0, %d0, 0x80000;
      mov.b32 %r4, 0x3c003c00; mov.b32 %r5, %r4;
      """;

  private static final String FENCE = "wgmma.fence.sync.aligned;\n";
  private static final String PRODUCT =
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r8, %r9, %r10, %r11}, {%r4, %r5, %r4, %r5}, %d0, 0, 1, 1, 0;\n";
  private static final String WAIT =
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\n";
  private static final String KEEP = "st.global.b32 [%mine], %r8;\n";
  private static final String WHOLE = ONES + FENCE + PRODUCT + WAIT + KEEP;

  private final Rig rig = new Rig();

  private List<Finding> run(String target, String body, int threads) {
    return rig.device
        .run(rig.kernelFor(target, "", body), rig.launch(1, threads, 0), RunOptions.DEFAULT)
        .findings();
  }

  private void expectSixteen(String body) {
    assertThat(run("sm_90a", body, 128)).isEmpty();
    assertThat(Rig.ints(rig.out, 128)).containsOnly(Float.floatToIntBits(16));
  }

  private void expect(String start, String part, String body) {
    assertThat(run("sm_90a", body, 128)).first().asString().startsWith(start).contains(part);
  }

  @Test
  void aDescriptorHoldsAnAddressWhetherOrNotItIsMasked() {
    expectSixteen(WHOLE);
    expectSixteen(WHOLE.replace("and.b64 %d0, %d0, 0x3ffff;", ""));
  }

  @Test
  void neighbouringVariablesStayApart() {
    expect("out-of-bounds", "offset 256 of 'b'", WHOLE + "st.shared.b32 [b+256], 0;");
    expect("out-of-bounds", "offset -4 of 'next'", WHOLE + "st.shared.b32 [next+-4], 0;");
    expect("out-of-bounds", "offset 256 of 'b'", WHOLE.replace("0x80000", "0x100000"));
  }

  @Test
  void onlyTheSumsOfAnUndefinedRowAreUndefined() {
    String padded = WHOLE.replace("mov.b32 %r5, %r4;", "");
    expectSixteen(padded);
    expect("undefined-value", "%r5", padded.replace("[%mine], %r8", "[%mine], %r10"));
  }

  @Test
  void aCopyOfASumInFlightIsAsEarlyAsTheSum() {
    String copy = ONES + FENCE + PRODUCT + "mov.b32 %r12, %r8;";
    String keep = KEEP.replace("%r8", "%r12");
    expectSixteen(copy + WAIT + keep);
    expect("async-matrix", "%r12 is read before", copy + keep + WAIT);
  }

  @Test
  void registersInFlightMayNotChange() {
    expect("async-matrix", "%r8 is written", ONES + FENCE + PRODUCT + "mov.b32 %r8, 0;" + WAIT);
    expect("async-matrix", "%r4 is written", ONES + FENCE + PRODUCT + "mov.b32 %r4, 0;" + WAIT);
    expectSixteen(ONES + FENCE + PRODUCT + "mov.b32 %r4, 0x3c003c00;" + WAIT + KEEP);
  }

  @Test
  void aSumInFlightCannotBeAFactor() {
    String second =
        PRODUCT.replace("{%r8, %r9, %r10, %r11}, {%r4", "{%r12, %r13, %r14, %r15}, {%r8");
    expect("async-matrix", "%r8 is read", ONES + FENCE + PRODUCT + second + WAIT);
  }

  @Test
  void aLoadOfAFactorNeedsAFenceAfterIt() {
    String load = "ld.shared.b32 %r4, [b];";
    expectSixteen(ONES + load + FENCE + PRODUCT + WAIT + KEEP);
    expect("async-matrix", "no wgmma.fence", ONES + FENCE + load + PRODUCT + WAIT);
  }

  @Test
  void everyWarpMustFollowTheWritesOfB() {
    String onlyFirstWaits =
        """
        setp.lt.u32 %p0, %t, 32;
        @%p0 bar.sync 1, 128;
        @!%p0 bar.arrive 1, 128;""";
    expect("shared-race", "read by a wgmma", WHOLE.replace("bar.sync 0;", onlyFirstWaits));
  }

  @Test
  void aStageThatIsSignalledAsCopiesAreNeedsNoProxyFence() {
    String signal =
        "mad.wide.u32 %d1, %t, 8, 8; mov.u64 %d2, s; add.u64 %d1, %d1, %d2; mbarrier.init.shared.b64 [%d1], 1;";
    expect("shared-race", "fence.proxy.async", WHOLE.replace("fence.proxy.async;", signal));
    String arrival = signal + "cp.async.mbarrier.arrive.noinc.shared.b64 [%d1];";
    expect("shared-race", "fence.proxy.async", WHOLE.replace("fence.proxy.async;", arrival));
    String wait = "L: mbarrier.try_wait.parity.shared.b64 %p0, [%d1], 0; @!%p0 bra L;";
    expectSixteen(WHOLE.replace("fence.proxy.async;", arrival + wait));
  }

  @Test
  void aWarpgroupActsAsOne() {
    assertThat(run("sm_90a", WHOLE, 96))
        .first()
        .asString()
        .startsWith("absent-lane")
        .contains("only 3");
    String own = "shr.u32 %r1, %t, 6; mad.wide.u32 %d0, %r1, 1, %d0;";
    expect("invalid-operand", "descriptor", ONES + own + FENCE + PRODUCT + WAIT);
  }

  @Test
  void codeForADebuggerWaitsByItself() {
    assertThat(run("sm_90a, debug", ONES + FENCE + PRODUCT + KEEP + WAIT, 128)).isEmpty();
  }

  @Test
  void itNeedsTheSpecificTarget() {
    assertThatThrownBy(() -> run("sm_90", WHOLE, 128))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("needs .target sm_90a");
  }

  /** Row k of B is k + 1, and A keeps ones, so a sum tells which columns were chosen. */
  @ParameterizedTest
  @CsvSource({
    "sp, 0x4444, 60",
    "sp, 0xeeee, 76",
    "sp, 0x1111, 60",
    "sp::ordered_metadata, 0xd9c8, 68",
    "sp::ordered_metadata, 0x1111, -1",
    "sp, 0x4454, -1"
  })
  void sparseMetadataChoosesColumnsOrIsRefused(String kind, String nibbles, int sum) {
    String body =
        """
        and.b32 %r0, %t, 3; mad.lo.u32 %r0, %r0, 2, 1;
        cvt.rn.f16.u32 %h0, %r0; add.u32 %r0, %r0, 1; cvt.rn.f16.u32 %h1, %r0;
        mov.b32 %r1, {%h0, %h1}; mov.b32 %r2, 0x48004800; add.f16x2 %r2, %r1, %r2;
        mov.b32 %r4, 0x3c003c00; mov.b32 %r5, 0; mul.lo.u32 %r6, NIBBLES, 0x10001;
        mma.KIND.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r8, %r9, %r10, %r11}, {%r4, %r4}, {%r1, %r2}, {%r5, %r5, %r5, %r5}, %r6, 0;
        """;
    List<Finding> findings =
        run("sm_90", body.replace("KIND", kind).replace("NIBBLES", nibbles) + KEEP, 32);
    if (sum < 0) {
      assertThat(findings)
          .singleElement()
          .asString()
          .startsWith("invalid-operand")
          .contains("metadata");
    } else {
      assertThat(findings).isEmpty();
      assertThat(Rig.ints(rig.out, 32)).containsOnly(Float.floatToIntBits(sum));
    }
  }
}
