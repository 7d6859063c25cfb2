package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import assay.reference.BadInputException;
import assay.reference.device.Finding;
import assay.reference.device.Kernel;
import assay.reference.device.RunOptions;
import assay.reference.device.RunReport;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults that a lucky value or address could hide, and the sound code next to them. */
class HiddenFaultsTest {
  @ParameterizedTest
  @ValueSource(strings = {"max.s32 %r0, [@], 5", "min.s32 %r0, [@], -5", "cas.b32 %r0, [@], 0, -1"})
  void anAtomicDependsOnUnwrittenMemory(String atomic) {
    String inShared = "atom.shared." + atomic.replace("@", "s") + "; ld.shared.u32 %r1, [s];";
    assertThat(kinds(inShared + "st.global.u32 [%out], %r1;", 1, 1))
        .containsExactly(Finding.Kind.UNDEFINED_VALUE);
    assertThat(kinds("atom.global." + atomic.replace("@", "%out") + ";", 1, 1))
        .containsExactly(Finding.Kind.UNDEFINED_VALUE);
    assertThat(kinds("atom.global." + atomic.replace("@", "%work") + ";", 1, 1)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"exch, 5", "and, 0", "or, -1"})
  void anAtomicThatSetsEveryBitDefinesMemory(String operation, int operand) {
    String body = "atom.global." + operation + ".b32 %r0, [%out], " + operand + ";";
    assertThat(new Rig().outputs("", body, 1)).containsExactly(operand);
  }

  @Test
  void storingTheSameValueRacesWithReadsOfTheValueBefore() {
    String use =
        """
        setp.eq.u32 %p0, %t, 0;
        @%p0 st.shared.u32 [s], 7;
        @%p0 ld.shared.u32 %r0, [s];
        @%p0 st.global.u32 [%out], %r0;
        """;
    String clear = "setp.eq.or.u32 %p1, %t, 32, %p0; @%p1 st.shared.u32 [s], 0;";
    assertThat(kinds(use + clear, 1, 64)).containsExactly(Finding.Kind.SHARED_RACE);
    assertThat(kinds(use + "bar.sync 0;" + clear, 1, 64)).isEmpty();
  }

  /** The other thread could read back the 3, whether it is of the same warp or not. */
  @ParameterizedTest
  @ValueSource(ints = {1, 32})
  void soItDoesWithTheStoreOfTheValueBefore(int other) {
    String first = "setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [s], 3;";
    String both =
        ("setp.eq.or.u32 %p1, %t, " + other + ", %p0;")
            + "@%p1 st.shared.u32 [s], 5; @%p1 ld.shared.u32 %r0, [s];";

    assertThat(kinds(first + both, 1, 64)).containsExactly(Finding.Kind.SHARED_RACE);
    assertThat(kinds(first + "bar.sync 0;" + both, 1, 64)).isEmpty();
  }

  @Test
  void soDoesAnotherBlockThatClearsAWorkspace() {
    String body =
        """
        setp.eq.u32 %p0, %b, 0;
        @%p0 st.global.u32 [%work], 7;
        @%p0 ld.global.u32 %r0, [%work];
        st.global.u32 [%work], 0;
        """;
    assertThat(kinds(body, 2, 1)).containsExactly(Finding.Kind.GLOBAL_RACE);
  }

  @Test
  void aReadOnlyLoadMayMissItsOwnWarpsStore() {
    String body = "st.global.u32 [%work], 7; bar.sync 0; ld.global.nc.u32 %r0, [%work];";
    assertThat(kinds(body, 1, 32)).containsExactly(Finding.Kind.GLOBAL_RACE);
    assertThat(kinds(body.replace(".nc", ""), 1, 32)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          atom.add.u32 %r0, [%d0], 1;                                      # shared # local
          red.add.v2.f32 [%d0], {%n, %n};                                  # global # shared
          ldmatrix.sync.aligned.m8n8.x1.b16 {%r0}, [%d0];                  # shared # global
          wmma.load.c.sync.aligned.row.m8n8k32.s32 {%r0, %r1}, [%d0];      # global # local
          mbarrier.init.b64 [%d0], 1;                                      # shared # global
          """)
  void aGenericAddressMustBeInASpaceThatTheInstructionReaches(
      String code, String right, String wrong) {
    String pointers =
        """
        .local .align 16 .b8 own[256]; .reg .b64 %local, %shared, %global;
        cvta.local.u64 %local, own; cvta.shared.u64 %shared, s; mov.u64 %global, %work;
        mov.u64 %d0, %""";

    assertThat(kinds(pointers + right + ";" + code, 1, 32)).isEmpty();
    assertThat(new Rig().run(pointers + wrong + ";" + code, 1, 32).findings())
        .singleElement()
        .asString()
        .startsWith("invalid-operand: an address is in " + wrong + " memory");
  }

  @Test
  void theThreadsOfAWarpMustAgreeOnAStride() {
    String load = "wmma.load.c.sync.aligned.row.m8n8k32.global.s32 {%r0, %r1}, [%work], %r2;";
    assertThat(kinds("mov.u32 %r2, 8;" + load, 1, 32)).isEmpty();
    assertThat(kinds("setp.eq.u32 %p0, %t, 31; selp.u32 %r2, 16, 8, %p0;" + load, 1, 32))
        .containsExactly(Finding.Kind.INVALID_OPERAND);
  }

  @Test
  void aBulkCopyUsesUpTheStepBudgetByItsSize() {
    String copies =
        """
        .shared .align 16 .b8 tile[4096];
        mbarrier.init.shared.b64 [s], 1; mov.u32 %r0, 0;
        L: mbarrier.arrive.expect_tx.shared.b64 %d0, [s], SIZE;
        cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], SIZE, [s];
        W: mbarrier.test_wait.shared.b64 %p1, [s], %d0; @!%p1 bra W;
        add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 10000; @%p0 bra L;
        """;
    var rig = new Rig();
    Function<String, RunReport> ofSize =
        size ->
            rig.device.run(
                rig.kernel(copies.replace("SIZE", size)),
                rig.launch(1, 1, 0),
                RunOptions.DEFAULT.withStepBudget(100_000));
    assertThat(ofSize.apply("16").findings()).isEmpty();
    assertThat(ofSize.apply("4096").findings())
        .extracting(Finding::kind)
        .containsExactly(Finding.Kind.ENDLESS_LOOP);
  }

  @Test
  void aSharedVariableIsOnlyAsAlignedAsPtxasMakesIt() {
    String wide = "st.shared.v4.u32 [tile], {%t, %t, %t, %t};";
    assertThat(new Rig().run(tileAfterFlag(4) + wide, 1, 1).findings())
        .singleElement()
        .asString()
        .startsWith("misaligned")
        .contains("offset 0 of 'tile'", "starts 4 bytes past a multiple of 16");
    assertThat(kinds(tileAfterFlag(16) + wide, 1, 1)).isEmpty();
    assertThat(kinds(tileAfterFlag(4).replace("[flag]", "[s]") + wide, 1, 1)).isEmpty();
  }

  @Test
  void aVariableOffTheBoundaryKeepsItsValuesAndItsBounds() {
    String pair =
        """
        st.shared.u64 [tile+4], 0x200000001;
        ld.shared.u32 %r0, [tile+8];
        st.global.u32 [%out], %r0;
        """;
    assertThat(new Rig().outputs("", tileAfterFlag(4) + pair, 1)).containsExactly(2);
    String downwards = "mov.u32 %r0, tile; mad.lo.s32 %r0, %t, -4, %r0; st.shared.u32 [%r0], 1;";
    assertThat(onlyPlace(new Rig().run(tileAfterFlag(4) + downwards, 1, 2)))
        .isEqualTo(new Finding.Memory("tile", -4));
    assertThat(onlyPlace(new Rig().run(tileAfterFlag(4) + "st.shared.u32 [tile+64], 1;", 1, 1)))
        .isEqualTo(new Finding.Memory("tile", 64));
    assertThat(onlyPlace(new Rig().run(tileAfterFlag(4) + "st.shared.u32 [tile+8], %t;", 1, 2)))
        .isEqualTo(new Finding.Memory("tile", 8));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1016})
  void spareThreadsMayRepeatALoadWhoseValueTheyDrop(int firstWriter) {
    String body =
        "and.b32 %r0, %t, 7; mad.wide.u32 %d0, %r0, 4, %in; ld.global.u32 %r1, [%d0];"
            + ("sub.u32 %r2, %t, " + firstWriter + ";")
            + "add.u32 %r1, %r1, 10; setp.lt.u32 %p0, %r2, 8; @%p0 st.global.u32 [%d0], %r1;";
    var rig = new Rig();
    assertThat(rig.run(body, 1, 1024).findings()).isEmpty();
    assertThat(Rig.ints(rig.in, 9)).containsExactly(11, 12, 13, 14, 15, 16, 17, 18, 9);
    assertThat(kinds(body + "st.global.u32 [%mine], %r1;", 1, 1024))
        .containsOnly(Finding.Kind.GLOBAL_RACE);
    assertThat(kinds(body, 2, 1024)).containsOnly(Finding.Kind.GLOBAL_RACE);
  }

  /** The first run stops at the race in block 0, before thread 1 of block 1 leaves the buffer. */
  @ParameterizedTest
  @CsvSource({"0, true", "4096, false"})
  void aSpareThreadsLoadMustStillBeInBounds(int stray, boolean sound) {
    var rig = new Rig();
    Kernel kernel =
        rig.kernel(
            """
            mad.lo.u32 %r0, %t, %n, 4; mad.wide.u32 %d0, %r0, %b, %in;
            ld.global.u32 %r1, [%d0];
            setp.eq.u32 %p0, %t, 0; @%p0 st.global.u32 [%d0], 0;
            """);

    RunReport report =
        rig.device.run(kernel, rig.launch(2, 2, stray), RunOptions.DEFAULT.withMaxFindings(1));

    assertThat(report.findings().isEmpty()).isEqualTo(sound);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      value = {
        "75 # 80 # cp.async.commit_group;",
        "75 # 80 # fma.rn.bf16x2 %r0, %t, %t, %t;",
        "80 # 86 # min.xorsign.abs.f32 %r0, %t, %t;",
        "86 # 89 # cvt.rn.satfinite.e4m3x2.f32 %h0, %t, %t;",
        "80 # 90 # add.bf16x2 %r0, %t, %t;",
        "89 # 90 # griddepcontrol.wait;"
      })
  void anInstructionMustNotBeNewerThanTheTarget(int older, int least, String body) {
    String ptx = Rig.module("", body);
    var device = new Simulator(1);
    assertThatThrownBy(() -> device.load("t.ptx", ptx.replace("sm_90", "sm_" + older)).kernel("k"))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("t.ptx:10:", "needs .target sm_" + least);
    assertThat(device.load("t.ptx", ptx.replace("sm_90", "sm_" + least)).kernel("k").name())
        .isEqualTo("k");
  }

  private static String tileAfterFlag(int alignment) {
    return ".shared .align 4 .b8 flag[4]; .shared .align %d .b8 tile[64]; st.shared.u32 [flag], 0;"
        .formatted(alignment);
  }

  private static Finding.Memory onlyPlace(RunReport report) {
    assertThat(report.findings()).hasSize(1);
    return report.findings().getFirst().memory().orElseThrow();
  }

  private static List<Finding.Kind> kinds(String body, int blocks, int threads) {
    return new Rig().run(body, blocks, threads).findings().stream().map(Finding::kind).toList();
  }
}
