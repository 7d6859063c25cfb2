package assay.simulator.differential;

import assay.reference.device.Dim3;
import assay.simulator.internal.alu.Opcode;
import java.util.List;
import java.util.stream.Stream;

/** Jobs in clusters, most of which pass values to the block whose rank differs in its last bit. */
final class ClusterJobs {
  private static final String SYNC = "barrier.cluster.arrive;\nbarrier.cluster.wait;\n";
  private static final String SIGNAL = " mbarrier::complete_tx::bytes ";

  /** Each cell has its thread's first operand, and each block's mbarrier wants one arrival. */
  private static final String START =
      """
      .shared .align 8 .b64 barrier;
      .reg .b64 %barrier, %far, %farBarrier;
      .reg .b32 %peer;
      .reg .b16 %ranks;
      mov.u64 %barrier, barrier;
      mov.u32 %peer, %cluster_ctarank;
      xor.b32 %peer, %peer, 1;
      mapa.shared::cluster.u64 %far, %cell, %peer;
      mapa.shared::cluster.u64 %farBarrier, %barrier, %peer;
      setp.eq.u32 %q, %thread, 0;
      @%q mbarrier.init.shared.b64 [%barrier], 1;
      """
          + Probe.copy("global", "%from", "shared", "%cell")
          + "fence.proxy.async;\n"
          + SYNC;

  private static final String GENERIC =
      """
      cvta.shared.u64 %far, %cell;
      mapa.u64 %far, %far, %peer;
      cvta.shared.u64 %farBarrier, %barrier;
      mapa.u64 %farBarrier, %farBarrier, %peer;
      """;

  private static final String AWAIT =
      "AGAIN:\nmbarrier.try_wait.parity.acquire.cluster.shared.b64 %p, [%barrier], 0;\n@!%p bra AGAIN;\n";

  private static final String KEEP = Probe.copy("shared", "%cell", "global", "%to");

  static final List<Job> ALL =
      Stream.of(geometry(), accesses(), barriers(), asyncStores(), copies())
          .flatMap(jobs -> jobs)
          .toList();

  private ClusterJobs() {}

  @SuppressWarnings("OrphanedFormatString") // Those are registers.
  private static Stream<Job> geometry() {
    var code = new StringBuilder("mov.u32 %b, %ctaid.y;\nmov.u32 %c, %ctaid.z;\n");
    code.append(
        "mad.lo.u32 %b, %c, 6, %b;\nmad.lo.u32 %b, %b, 4, %block;\nmad.wide.u32 %to, %b, 16, %out;\n");
    int offset = 0;
    for (String name : List.of("clusterid", "nclusterid", "cluster_ctaid", "cluster_nctaid")) {
      for (String axis : List.of("x", "y", "z")) {
        code.append(
            "mov.u32 %%a, %%%s.%s;\nst.global.b8 [%%to+%d], %%a;\n"
                .formatted(name, axis, offset++));
      }
    }
    code.append(
        """
        mov.u32 %a, %cluster_ctarank; st.global.b8 [%to+12], %a;
        mov.u32 %a, %cluster_nctarank; st.global.b8 [%to+13], %a;
        mov.pred %p, %is_explicit_cluster; selp.u32 %a, 1, 0, %p; st.global.b8 [%to+14], %a;
        """);
    Job flat = Probe.job("cluster-geometry", "b32", 4, code.toString()).inClusters("2, 2, 2");
    var deep =
        new Job(
            flat.name(),
            flat.ptx(),
            flat.entry(),
            new Dim3(4, 6, 2),
            Dim3.of(1),
            0,
            flat.parameters(),
            flat.answers());
    String ranks =
        """
        mapa.shared::cluster.u64 %w0, %cell, 3;
        getctarank.shared::cluster.u64 %r0, %w0;
        cvt.u32.u64 %a, %cell;
        getctarank.shared::cluster.u32 %r1, %a;
        mapa.shared::cluster.u32 %b, %a, %peer;
        sub.u32 %r2, %b, %a;
        getctarank.u64 %r3, %far;
        st.global.v4.b32 [%to], {%r0, %r1, %r2, %r3};
        isspacep.shared %p, %far; selp.u32 %r0, 1, 0, %p;
        isspacep.shared::cluster %p, %far; selp.u32 %r1, 1, 0, %p;
        mapa.u64 %far, %far, 2;
        isspacep.shared %p, %far; selp.u32 %r2, 1, 0, %p;
        and.b32 %r3, %a, 0xff03ffff;
        st.global.v4.b32 [%to+16], {%r0, %r1, %r2, %r3};
        """;
    return Stream.concat(
        Stream.of(deep, job("cluster-ranks", "b32", GENERIC + ranks)),
        Stream.of(16, 128, 1024).map(ClusterJobs::layout));
  }

  /** Where static variables and the dynamic part lie. */
  private static Job layout(int alignment) {
    String code =
        """
        .shared .align 4 .b8 small[20];
        .shared .align 256 .b8 wide[300];
        mov.u32 %r0, small; mov.u32 %r1, wide; mov.u32 %r2, dynamic; mov.u32 %r3, barrier;
        st.shared.b32 [small], %b; st.shared.b32 [wide], %b;
        and.b32 %r0, %r0, 0x3ffff; and.b32 %r1, %r1, 0x3ffff; and.b32 %r2, %r2, 0x3ffff; and.b32 %r3, %r3, 0x3ffff;
        st.global.v4.b32 [%to], {%r0, %r1, %r2, %r3};
        """;
    return job("cluster-layout-" + alignment, "b32", "mov.u32 %b, 0;\n" + code)
        .declaring(".extern .shared .align %d .b8 dynamic[];".formatted(alignment));
  }

  private static Stream<Job> accesses() {
    return Stream.of(
            family(
                "ld [shared::cluster] v2 b64",
                "OP {%w0, %w1}, [%far];\nst.global.v2.b64 [%to], {%w0, %w1};\n"),
            family("st [shared::cluster] b32", "OP [%far+4], %b;\n" + SYNC + KEEP),
            family(
                "atom cluster [shared::cluster] add|max u32",
                "OP %r0, [%far], %b;\n" + SYNC + KEEP + "st.global.b32 [%to+16], %r0;\n"),
            Stream.of("f16", "bf16")
                .map(
                    type ->
                        job(
                            "red.cluster.shared::cluster.add.noftz." + type,
                            type,
                            "cvt.u16.u32 %ranks, %b;\nOP [%far], %ranks;\n" + SYNC + KEEP)),
            Stream.of("f32", "f64")
                .map(
                    type -> {
                      String value = type.equals("f64") ? "%w0" : "%b";
                      String code =
                          "ld.global.b64 %w0, [%from+16];\nOP [%far], "
                              + value
                              + ";\n"
                              + SYNC
                              + KEEP;
                      return job("red.cluster.shared::cluster.add." + type, type, code);
                    }))
        .flatMap(jobs -> jobs);
  }

  private static Stream<Job> barriers() {
    String give = "st.shared::cluster.b32 [%far], %b;\n";
    return Stream.of(
            family(
                "barrier cluster arrive [release|relaxed] [aligned]",
                give + "fence.acq_rel.cluster;\nOP;\nbarrier.cluster.wait;\n" + KEEP),
            family(
                "barrier cluster wait [acquire] [aligned]",
                give + "barrier.cluster.arrive;\nOP;\n" + KEEP),
            family(
                "mbarrier arrive release cluster [shared::cluster] b64",
                give + "bar.sync 0;\n@%q OP _, [%farBarrier];\n" + AWAIT + KEEP))
        .flatMap(jobs -> jobs);
  }

  private static Stream<Job> asyncStores() {
    String reduce = "red async relaxed cluster [shared::cluster]" + SIGNAL;
    return Probe.opcodes(
            ("st async [weak] [shared::cluster]" + SIGNAL + "b32\n")
                + ("st async shared::cluster" + SIGNAL + "[v2] b64|u32|u64|s32|s64|f32|f64\n")
                + ("st async shared::cluster" + SIGNAL + "v4 b32\n")
                + (reduce + "and|or|xor b32\n")
                + (reduce + "add u32|s32|u64|s64\n")
                + (reduce + "min|max u32|s32\n")
                + (reduce + "inc|dec u32"))
        .map(
            opcode -> {
              String type = Opcode.parse(opcode).typeNames().getLast();
              int count = opcode.contains(".v4") ? 4 : opcode.contains(".v2") ? 2 : 1;
              String registers = Operands.bits(type) == 64 ? "%w" : "%r";
              String code =
                  "ld.global.v2.b64 {%w0, %w1}, [%from+16];\nld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%from+16];\n"
                      + expect(Probe.THREADS * count * Operands.bits(type) / 8)
                      + "OP [%%far], %s, [%%farBarrier];\n"
                          .formatted(
                              count == 1 ? registers + 0 : MatrixJobs.vector(registers, 0, count));
              return job(
                  opcode, type, (opcode.contains("shared") ? "" : GENERIC) + code + AWAIT + KEEP);
            });
  }

  private static Stream<Job> copies() {
    String reduce = "cp reduce async bulk shared::cluster shared::cta" + SIGNAL;
    String second =
        ".shared .align 16 .b8 source[2048];\nmov.u64 %address, source;\nmad.wide.u32 %w2, %thread, 16, %address;\n"
            + Probe.copy("global", "%from+16", "shared", "%w2")
            + "fence.proxy.async;\nbar.sync 0;\n"
            + expect(2048)
            + "@%q OP [%far], [%address], 2048, [%farBarrier];\n";
    Stream<Job> remote =
        Probe.opcodes(
                ("cp async bulk shared::cluster shared::cta" + SIGNAL.stripTrailing() + "\n")
                    + (reduce + "and|or|xor b32\n")
                    + (reduce + "add u32|s32|u64\n")
                    + (reduce + "min|max u32|s32\n")
                    + (reduce + "inc|dec u32"))
            .map(
                opcode ->
                    job(
                        opcode,
                        Opcode.parse(opcode).typeNames().stream().findFirst().orElse("b32"),
                        second + AWAIT + KEEP));
    String multicast =
        BulkJobs.POLICY
            + expect(1024)
            + "setp.eq.and.u32 %p, %peer, 0, %q;\nmov.b16 %ranks, 13;\n"
            + "@%p OP [%tile+512], [%from], 1024, [%barrier], %ranksHINT"
            + "@%p mbarrier.complete_tx.relaxed.cta.shared.b64 [%barrier], 1024;\n";
    return Stream.concat(
        remote,
        Probe.opcodes(
                "cp async bulk shared::cluster global"
                    + SIGNAL
                    + "multicast::cluster [L2::cache_hint]")
            .map(
                opcode ->
                    job(
                        opcode,
                        "b32",
                        multicast.replace("HINT", BulkJobs.hint(opcode)) + AWAIT + KEEP)));
  }

  private static String expect(int bytes) {
    return "@%q mbarrier.arrive.expect_tx.shared.b64 _, [%barrier], " + bytes + ";\n";
  }

  private static Stream<Job> family(String table, String code) {
    return Probe.opcodes(table)
        .map(opcode -> job(opcode, "b32", (opcode.contains("shared") ? "" : GENERIC) + code));
  }

  static Job job(String opcode, String type, String code) {
    String whole = START + code.replace("OP", opcode) + SYNC;
    return Probe.job(opcode + "@cluster", type, Operands.isFloat(type) ? 16 : 8, whole)
        .inClusters("4");
  }
}
