package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.Finding;
import assay.reference.device.RunOptions;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Accesses that synchronization orders, and that a GPU can still get wrong. */
class FencesTest {
  private static final String FIRST = "setp.eq.u32 %p0, %t, 0;";
  private static final String BARRIER = "@%p0 mbarrier.init.shared.b64 [s], 1; bar.sync 0;";
  private static final String BULK =
      """
      @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [s], 16;
      @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s+16], [%work], 16, [s];
      """;
  private static final String AWAIT =
      "L: mbarrier.try_wait.parity.shared.b64 %p1, [s], 0; @!%p1 bra L;";
  private static final String PUBLISH =
      """
      setp.eq.u32 %p0, %b, 1; @!%p0 bra READER;
      st.global.u32 [%work+128], 7; membar.gl; BEFORE st.volatile.global.u32 [%work], 1; exit;
      READER:
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ld.volatile.global.u32 %r0, [%work];            |                    | ld.global          | true
      ld.relaxed.gpu.u32 %r0, [%work];                |                    | ld                 | true
      ld.volatile.global.u32 %r0, [%work];            | membar.cta;        | ld.global          | true
      ld.volatile.global.u32 %r0, [%work];            | fence.release.gpu; | ld.global          | true
      membar.gl; ld.volatile.global.u32 %r0, [%work]; |                    | ld.global          | true
      atom.release.gpu.add.u32 %r0, [%work], 0;       |                    | ld.global          | true
      atom.cas.b32 %r0, [%work], 1, 2;                |                    | ld.global          | true
      ld.volatile.global.u32 %r0, [%work];            | membar.gl;         | ld.global          | false
      ld.relaxed.gpu.u32 %r0, [%work];                | fence.acquire.gpu; | ld.global          | false
      ld.acquire.gpu.u32 %r0, [%work];                |                    | ld.global          | false
      atom.acquire.gpu.cas.b32 %r0, [%work], 1, 2;    |                    | ld.global          | false
      ld.volatile.global.u32 %r0, [%work];            |                    | ld.global.cg       | false
      ld.volatile.global.u32 %r0, [%work];            |                    | ld.volatile.global | false
      """)
  void aLoadThroughL1NeedsAnAcquire(
      String poll, @Nullable String fence, String load, boolean stale) {
    String body =
        PUBLISH.replace("BEFORE", "")
            + ("setp.ne.u32 %p2, %t, 0; @%p2 bra REST; SPIN: " + poll)
            + "setp.eq.u32 %p1, %r0, 0; @%p1 bra SPIN;"
            + (fence == null ? "" : fence)
            + ("REST: bar.sync 0;" + load + ".u32 %r1, [%work+128]; st.global.u32 [%mine], %r1;");
    expect(
        stale,
        "global-race: offset 128 of 'work' is written by another block and read with no acquire",
        body.replace(
            "st.global.u32 [%work+128]",
            "setp.ne.u32 %p2, %t, 0; @%p2 exit; st.global.u32 [%work+128]"),
        2,
        64);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      membar.gl; atom.add.u32         | false
      atom.acq_rel.gpu.add.u32        | false
      atom.release.gpu.add.u32        | true
      fence.release.gpu; atom.add.u32 | true
          membar.gl; ld.global.u32 %r3, [%work+136]; atom.add.u32 | true
          ld.global.u32 %r3, [%work+136]; membar.gl; atom.add.u32 | false
          membar.gl; ld.global.u32 %r3, [%in]; atom.add.u32       | false
      """)
  void aTicketNeedsAWholeFenceBeforeItOrAnAcquire(String draw, boolean stale) {
    String body =
        "mad.wide.u32 %d0, %b, 4, %work; st.global.u32 [%d0+128], 7;"
            + (draw + " %r0, [%work], 1; setp.eq.u32 %p0, %r0, 0; @%p0 exit;")
            + "ld.global.v2.u32 {%r1, %r2}, [%work+128];";
    expect(stale, "no acquire", body, 2, 1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      global.u32 [%work+4] | bar.sync 0;                                     | true
      global.u32 [%work+4] | membar.gl; bar.sync 0;                          | true
      global.u32 [%work+4] | fence.proxy.async.shared::cta; bar.sync 0;      | true
      global.u32 [%work+4] | @%p0 fence.proxy.async; bar.sync 0;             | true
      global.u32 [%work+4] | fence.proxy.async.global; bar.sync 0;           | false
      global.u32 [%work+4] | bar.sync 0; @%p0 fence.proxy.async;             | false
      global.u32 [%work+16] | bar.sync 0;                                    | false
      shared.u32 [s+20]    | bar.sync 0;                                     | true
      shared.u32 [s+20]    | fence.proxy.async.global; bar.sync 0;           | true
      shared.u32 [s+20]    | fence.proxy.async.shared::cta; bar.sync 0;      | false
      """)
  void aBulkCopyNeedsAProxyFenceAfterAStore(String where, String between, boolean missing) {
    String store = "fence.proxy.async; setp.eq.u32 %p2, %t, 33; @%p2 st." + where + ", 7;";
    String use = "ld.shared.u32 %r0, [s+20]; st.global.u32 [%mine], %r0;";
    expect(
        missing,
        "no fence.proxy.async",
        FIRST + BARRIER + store + between + BULK + AWAIT + use,
        1,
        64);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theProxyFenceMayBeInTheBlockThatWrote(boolean missing) {
    String body =
        PUBLISH.replace("membar.gl; BEFORE", (missing ? "" : "fence.proxy.async;") + "membar.gl;")
            + "SPIN: ld.acquire.gpu.u32 %r0, [%work]; setp.eq.u32 %p1, %r0, 0; @%p1 bra SPIN;"
            + (FIRST + BARRIER + BULK.replace("[%work]", "[%work+128]") + AWAIT);
    expect(missing, "no fence.proxy.async", body, 2, 1);
  }

  @Test
  void aTileThatWasOnlyReadIsRefilledWithNoProxyFence() {
    String use = "ld.shared.u32 %r0, [s+20]; st.global.u32 [%mine], %r0; bar.sync 0;";
    String again = BULK + AWAIT.replace("L", "M").replace("], 0", "], 1");
    expect(false, "", FIRST + BARRIER + BULK + AWAIT + use + again + use, 1, 64);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      0  | cp.async.commit_group;                        | true
      32 | bar.sync 0;                                   | true
      0  | cp.async.commit_group; cp.async.wait_group 1; | true
      0  | cp.async.wait_all;                            | false
      32 | cp.async.wait_all; bar.sync 0;                | false
      """)
  void aCopysSourceIsInUseUntilItsWait(int writer, String between, boolean early) {
    String body =
        FIRST
            + "@%p0 cp.async.ca.shared.global [s], [%work], 4; @%p0 ld.global.u32 %r0, [%work];"
            + between
            + ("setp.eq.u32 %p1, %t, " + writer + "; @%p1 st.global.u32 [%work], 7;");
    expect(
        early,
        "async-copy: offset 0 of 'work' is written before the wait for a copy from it",
        body,
        1,
        64);
  }

  @Test
  void soIsABulkCopys() {
    String write = "@%p0 st.global.u32 [%work], 7;";
    expect(true, "a copy from it", FIRST + BARRIER + BULK + write + AWAIT, 1, 64);
    expect(false, "", FIRST + BARRIER + BULK + AWAIT + write, 1, 64);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      atom.exch.b32 %r0, [%work], 0;                                | red.add.f32 [%work], 1.0; | true
      st.volatile.u32 [%work], 0;                                   | red.add.f32 [%work], 1.0; | true
      st.relaxed.gpu.u32 [%work], 0;                                | red.add.s32 [%work], 1;   | true
      atom.exch.b32 %r0, [%work], 0; st.u32 [%out], %r0;            | red.add.f32 [%work], 1.0; | true
      atom.exch.b32 %r0, [%work], 0; st.u32 [%out], %r0;            | red.add.s32 [%work], 1;   | false
      red.add.f32 [%work], 2.0;                                     | red.add.f32 [%work], 1.0; | false
      st.volatile.u32 [%work+4], 0;                                 | red.add.f32 [%work], 1.0; | false
      L: ld.volatile.u32 %r0, [%work]; setp.lt.u32 %p1, %r0, 2; @%p1 bra L; st.volatile.u32 [%work], 0; | red.add.s32 [%work], 1; | false
      """)
  void aSumIsNotClearedWhileOthersAddToIt(String first, String others, boolean races) {
    String body = "setp.ne.u32 %p0, %b, 0; @%p0 bra ADD;" + first + "exit; ADD:" + others;
    expect(races, "global-race", body, 3, 1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void norIsItReadBeforeItsTermsAreFenced(boolean missing) {
    String body =
        "red.add.f32 [%work+4], 1.0;"
            + (missing ? "" : "membar.gl;")
            + "atom.add.u32 %r0, [%work], 1; setp.eq.u32 %p0, %r0, 0; @%p0 exit;"
            + "ld.relaxed.gpu.u32 %r1, [%work+4];";
    expect(missing, "global-race", body, 2, 1);
  }

  /** As a debug build has it: generic addresses, and halves that pass through the stack. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "ld.volatile.u32 %r0, [%d1]; add.u32 %r0, %r0, 1; st.volatile.u32 [%d1+128], %r0;",
        "{ .local .b16 spill; ld.volatile.u16 %h0, [%d1]; st.local.u16 [spill], %h0; }"
      })
  void volatileDataIsNoFlag(String use) {
    String fill =
        "cvta.shared.u64 %d2, s; mad.wide.u32 %d0, %t, 4, %d2; st.volatile.u32 [%d0], %t;"
            + "xor.b32 %r1, %t, 1; mad.wide.u32 %d1, %r1, 4, %d2;";
    expect(true, "shared-race", fill + use, 1, 32);
    expect(false, "", fill + "bar.warp.sync -1;" + use, 1, 32);
  }

  @ParameterizedTest
  @CsvSource({"1, 2", "32, 4", "96, 3"})
  void aLateLookAtAGridBarrierHidesNoRaceAfterIt(int threads, int blocks) {
    String barrier =
        """
        { bar.sync 0; @!%p0 bra DONE; add.u32 %r2, %r2, %r3; membar.gl;
        atom.add.u32 %r0, [%work], 1; setp.ge.u32 %p1, %r0, %r2; @%p1 bra DONE;
        SPIN: ld.acquire.gpu.u32 %r0, [%work]; setp.lt.u32 %p1, %r0, %r2; @%p1 bra SPIN;
        DONE: bar.sync 0; }
        """;
    String start =
        """
        mov.u32 %r2, 0; mov.u32 %r3, %nctaid.x; add.u32 %r4, %b, 1; rem.u32 %r4, %r4, %r3;
        mad.wide.u32 %d0, %b, 4, %work; mad.wide.u32 %d1, %r4, 4, %work;
        """;
    String read = "@%p0 ld.global.u32 %r5, [%d1+128];";
    String write = "@%p0 add.u32 %r5, %r5, 1; @%p0 st.global.u32 [%d0+128], %r5;";
    for (String between : List.of("", barrier)) {
      String body = FIRST + start + barrier + read + between + write + barrier;
      expect(between.isEmpty(), "by two blocks, with nothing to order", body, blocks, threads);
    }
  }

  @Test
  void aLateLookAtABarrierOfWarpsHidesNoRaceAfterIt() {
    String barrier =
        """
        { bar.warp.sync -1; @!%p0 bra DONE; add.u32 %r2, %r2, 2;
        red.release.cta.shared.add.u32 [s], 1;
        SPIN: ld.acquire.cta.shared.u32 %r0, [s]; setp.lt.u32 %p1, %r0, %r2; @%p1 bra SPIN;
        DONE: bar.warp.sync -1; }
        """;
    String start =
        """
        mov.u32 %r2, 0; mov.u32 %r3, s; mad.lo.u32 %r3, %t, 4, %r3; xor.b32 %r4, %r3, 128;
        st.shared.u32 [%r3], 0; bar.sync 0; mov.u32 %r5, %laneid; setp.eq.u32 %p0, %r5, 0;
        """;
    String write = "st.shared.u32 [%r3+256], %t;";
    String read = "ld.shared.u32 %r5, [%r4+256]; st.global.u32 [%mine], %r5;";
    for (String between : List.of("", barrier)) {
      String body = start + write + barrier + read + between + write + barrier;
      expect(between.isEmpty(), "by two warps, with nothing to order", body, 1, 64);
    }
  }

  private static void expect(boolean fault, String message, String body, int blocks, int threads) {
    for (RunOptions.Order order : RunOptions.Order.values()) {
      var rig = new Rig();
      List<Finding> findings =
          rig.device
              .run(
                  rig.kernel(body),
                  rig.launch(blocks, threads, 0),
                  RunOptions.DEFAULT.withOrder(order, 1))
              .findings();
      if (fault) {
        assertThat(findings).as("%s", order).first().asString().contains(message);
      } else {
        assertThat(findings).as("%s", order).isEmpty();
      }
    }
  }
}
