package assay.simulator.differential;

import assay.simulator.internal.alu.Opcode;
import java.util.List;
import java.util.stream.Stream;

/**
 * Barriers, fences, asynchronous copies and mbarriers. Most pass a value to another warp, so that
 * the simulator's race check must know the order that the instruction gives.
 */
final class SynchronizationJobs {
  private static final String GIVE = "st.shared.b32 [%cell], %a;\n";

  /** Reads the cell of the thread at the other end of the block. */
  private static final String TAKE =
      """
      xor.b32 %r3, %thread, 127;
      mad.wide.u32 %w2, %r3, 16, %tile;
      """
          + Probe.copy("shared", "%w2", "global", "%to");

  private static final String CLEAR = "st.shared.v4.b32 [%cell], {%c, %c, %c, %c};\n";

  private static final String BARRIER =
      """
      .shared .align 8 .b64 barrier;
      .reg .b64 %barrier, %state;
      mov.u64 %barrier, barrier;
      setp.eq.u32 %q, %thread, 0;
      """;

  private static final String ARRIVE = "mbarrier.arrive.shared.b64 %state, [%barrier];\n";

  private static final String SPACE = " [shared|shared::cta] b64";

  static final List<Job> ALL = build();

  private SynchronizationJobs() {}

  private static List<Job> build() {
    return Stream.of(
            barriers(), fences(), copies(), mbarrierArrivals(), mbarrierStates(), bulkCopies())
        .flatMap(List::stream)
        .flatMap(jobs -> jobs)
        .toList();
  }

  private static List<Stream<Job>> barriers() {
    String halves = "setp.lt.u32 %p, %thread, 64;\n";
    return List.of(
        Probe.family(
            "bar [cta] sync\nbarrier [cta] sync [aligned]",
            _ ->
                CLEAR
                    + "OP 0;\n"
                    + TAKE
                    + "OP 3, 128;\n"
                    + GIVE
                    + halves
                    + """
                    selp.b32 %r0, 1, 15, %p;
                    OP %r0, 64;
                    xor.b32 %r3, %thread, 63;
                    mad.wide.u32 %w2, %r3, 16, %tile;
                    """
                    + Probe.copy("shared", "%w2", "global", "%to+16")),
        Probe.family(
            "bar [cta] arrive\nbarrier [cta] arrive [aligned]",
            _ ->
                CLEAR
                    + halves
                    + "@%p bra WAIT;\nOP 2, 128;\nexit;\nWAIT:\nbarrier.sync 2, 128;\n"
                    + TAKE),
        Probe.family(
            """
            bar [cta] red popc u32
            bar [cta] red and|or pred
            barrier [cta] red popc [aligned] u32
            barrier [cta] red and|or [aligned] pred""",
            opcode -> {
              String count = "OP %r0, 0, %q;\nOP %r1, 1, 128, !%q;\n";
              String test =
                  "OP %p, 0, %q;\nselp.b32 %r0, 1, 0, %p;\nOP %p, 1, 128, !%q;\nselp.b32 %r1, 1, 0, %p;\n";
              return CLEAR
                  + "setp.lt.u32 %q, %index, 150;\n"
                  + (opcode.has("popc") ? count : test)
                  + TAKE
                  + "st.global.v2.b32 [%to+16], {%r0, %r1};";
            }),
        Probe.family("bar warp sync", _ -> CLEAR + "OP -1;\n" + TAKE.replace("127", "31")));
  }

  private static List<Stream<Job>> fences() {
    String keep = "st.global.b32 [%to], %a;";
    return List.of(
        Probe.family(
            "fence [sc|acq_rel] cta|cluster|gpu|sys\nmembar cta|gl|sys",
            _ ->
                CLEAR
                    + """
                    bar.sync 0;
                    setp.lt.u32 %p, %thread, 64;
                    @%p bra RECEIVE;
                    st.shared.b32 [%cell], %a;
                    OP;
                    not.b32 %r0, %c;
                    st.relaxed.cta.shared.b32 [%cell+4], %r0;
                    exit;
                    RECEIVE:
                    ld.global.b32 %c, [%from+3104];
                    SPIN:
                    ld.relaxed.cta.shared.b32 %r0, [%cell+1028];
                    setp.eq.u32 %p, %r0, %c;
                    @%p bra SPIN;
                    OP;
                    ld.shared.b32 %a, [%cell+1024];
                    """
                    + keep),
        Probe.family(
            """
            fence proxy alias|async
            fence proxy async global|shared::cta|shared::cluster
            fence acquire|release cta|gpu
            fence mbarrier_init release cluster
            membar proxy alias
            griddepcontrol launch_dependents|wait""",
            _ -> "OP;\n" + keep),
        Probe.family("nanosleep u32\npmevent [mask]", _ -> "OP 7;\n" + keep));
  }

  private static List<Stream<Job>> copies() {
    String start = "cp.async.ca.shared.global [%cell], [%from], 16;\n";
    return List.of(
        Probe.family(
            "cp async ca|cg shared|shared::cta global [L2::cache_hint] [L2::64B|L2::128B|L2::256B]",
            opcode -> {
              String policy = opcode.has("L2::cache_hint") ? ", %w3;\n" : ";\n";
              String first =
                  opcode.has("cg")
                      ? "OP [%cell], [%from], 16"
                      : "OP [%cell+4], [%from+4], 4" + policy + "OP [%cell+8], [%from+40], 8";
              // Then only some bytes of the source, or none.
              return CLEAR
                  + "createpolicy.fractional.L2::evict_first.b64 %w3;\n"
                  + (first + policy + "cp.async.wait_all;\n")
                  + Probe.copy("shared", "%cell", "global", "%to+16")
                  + "rem.u32 %r0, %thread, 17;\nsetp.lt.u32 %p, %lane, 9;\nsetp.eq.u32 %q, %block, 0;\n"
                  + ("@%q OP [%cell], [%from+16], 16, %r0" + policy)
                  + ("@!%q OP [%cell], [%from+16], 16, %p" + policy)
                  + "cp.async.wait_all;\nbar.sync 0;\n"
                  + TAKE;
            }),
        Probe.family(
            "cp async commit_group|wait_group|wait_all",
            _ ->
                """
                cp.async.ca.shared.global [%cell], [%from], 8;
                cp.async.commit_group;
                cp.async.commit_group;
                cp.async.ca.shared.global [%cell+8], [%from+16], 8;
                cp.async.commit_group;
                cp.async.wait_group 2;
                ld.shared.b64 %w0, [%cell];
                st.global.b64 [%to+16], %w0;
                cp.async.wait_all;
                bar.sync 0;
                """
                    + TAKE),
        Probe.family(
            "cp async mbarrier arrive [noinc]" + SPACE,
            opcode ->
                initialize(opcode, opcode.has("noinc") ? 256 : 128)
                    + (start + "OP [%address];\nmbarrier.arrive.shared.b64 %state, [%barrier];\n")
                    + awaitPhase(0)
                    + TAKE));
  }

  private static List<Stream<Job>> mbarrierArrivals() {

    return List.of(
        Probe.family(
            "mbarrier init|inval" + SPACE,
            opcode ->
                initialize(opcode, 7)
                    + (opcode.has("inval")
                        ? "@%q OP [%address];\n"
                        : "@%q mbarrier.inval.shared.b64 [%barrier];\n")
                    + (opcode.has("init")
                        ? "@%q OP [%address], 128;\n"
                        : "@%q mbarrier.init.shared.b64 [%barrier], 128;\n")
                    + ("bar.sync 0;\n" + CLEAR + ARRIVE + awaitPhase(0) + TAKE)),
        Probe.family(
            "mbarrier arrive|arrive_drop"
                + SPACE
                + "\nmbarrier arrive|arrive_drop release cta|cluster"
                + SPACE,
            // Half of the threads arrive twice over. If they drop out, the next phase needs only
            // the rest.
            opcode ->
                initialize(opcode, 192)
                    + (CLEAR
                        + "setp.lt.u32 %q, %thread, 64;\n@!%q OP _, [%address], 2;\n@%q "
                        + ARRIVE)
                    + (awaitPhase(0) + TAKE + "bar.sync 0;\n" + GIVE + "@%q " + ARRIVE)
                    + (opcode.has("arrive") ? "@!%q OP %state, [%address], 2;\n" : "")
                    + awaitPhase(1)
                    + "@!%q ld.shared.b32 %a, [%cell+-1024];\nst.global.b32 [%to+16], %a;"),
        Probe.family(
            "mbarrier arrive relaxed cta shared::cluster b64\nmbarrier try_wait parity relaxed cta shared b64",
            _ ->
                initialize(Opcode.parse("mbarrier.shared"), 128)
                    + CLEAR
                    + """
                    fence.acq_rel.cta;
                    mbarrier.arrive.relaxed.cta.shared::cluster.b64 _, [%barrier];
                    SPIN:
                    mbarrier.try_wait.parity.relaxed.cta.shared.b64 %p, [%barrier], 0, 1000;
                    @!%p bra SPIN;
                    fence.acq_rel.cta;
                    """
                    + TAKE));
  }

  private static List<Stream<Job>> mbarrierStates() {
    return List.of(
        Probe.family(
            "mbarrier arrive|arrive_drop noComplete" + SPACE,
            opcode ->
                initialize(opcode, 500)
                    + """
                    @!%q exit;
                    OP %state, [%address], 3;
                    OP %state, [%address], 40;
                    mbarrier.pending_count.b64 %r0, %state;
                    st.global.b32 [%to], %r0;
                    """),
        Probe.family(
            "mbarrier test_wait|try_wait [parity]"
                + SPACE
                + "\nmbarrier test_wait|try_wait [parity] acquire cta|cluster"
                + SPACE,
            opcode ->
                initialize(opcode, 128)
                    + (CLEAR + ARRIVE)
                    + ("SPIN:\nOP %p, [%address], "
                        + (opcode.has("parity") ? "0" : "%state")
                        + ";\n")
                    + ("@!%p bra SPIN;\n" + TAKE)
                    + "mbarrier.test_wait.parity.shared.b64 %p, [%barrier], 1;\n"
                    + "selp.b32 %r0, 1, 2, %p;\nst.global.b32 [%to+16], %r0;"),
        Probe.family(
            "mbarrier expect_tx|complete_tx"
                + SPACE
                + "\nmbarrier expect_tx|complete_tx relaxed cta|cluster shared::cluster b64"
                + "\nmbarrier arrive expect_tx"
                + SPACE,
            opcode ->
                initialize(opcode, 128)
                    + (CLEAR + transactions(opcode) + "bar.sync 0;\n")
                    + "mbarrier.test_wait.parity.shared.b64 %p, [%barrier], 0;\n"
                    + "selp.b32 %r0, 1, 2, %p;\nst.global.b32 [%to+16], %r0;\nbar.sync 0;\n"
                    + (opcode.has("complete_tx")
                        ? "OP [%address], 16;\n"
                        : "mbarrier.complete_tx.shared.b64 [%barrier], 16;\n")
                    + (awaitPhase(0) + TAKE)));
  }

  private static String transactions(Opcode opcode) {
    if (opcode.has("arrive")) {
      return "OP _, [%address], 16;\n";
    }
    return (opcode.has("expect_tx")
            ? "OP [%address], 16;\n"
            : "mbarrier.expect_tx.shared.b64 [%barrier], 16;\n")
        + ARRIVE;
  }

  /** What cuda::memcpy_async becomes on sm_90 when both ends are aligned to 16 bytes. */
  private static List<Stream<Job>> bulkCopies() {
    return List.of(
        Probe.family(
            "cp async bulk shared::cluster|shared::cta global mbarrier::complete_tx::bytes [L2::cache_hint]",
            opcode ->
                initialize(opcode, 1)
                    + "createpolicy.fractional.L2::evict_first.b64 %w3;\n"
                    + "@%q mbarrier.arrive.expect_tx.shared.b64 _, [%barrier], 2048;\n"
                    + "@%q OP [%tile], [%from], 2048, [%barrier]"
                    + (opcode.has("L2::cache_hint") ? ", %w3;\n" : ";\n")
                    + awaitPhase(0)
                    + TAKE));
  }

  private static String initialize(Opcode opcode, int count) {
    return BARRIER
        + Probe.sharedAddress(opcode, "%barrier")
        + "@%%q mbarrier.init.shared.b64 [%%barrier], %d;\n".formatted(count)
        + (opcode.has("bulk") ? "fence.proxy.async;\n" : "")
        + "bar.sync 0;\n";
  }

  private static String awaitPhase(int parity) {
    return """
        {
        AGAIN:
        mbarrier.try_wait.parity.shared.b64 %%p, [%%barrier], %d;
        @!%%p bra AGAIN;
        }
        """
        .formatted(parity);
  }
}
