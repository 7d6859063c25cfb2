package assay.simulator.differential;

import assay.simulator.internal.alu.Opcode;
import java.util.List;
import java.util.stream.Stream;

/** Bulk copies and reductions of adjoining bytes to global memory, and their fences and hints. */
final class BulkJobs {
  static final String POLICY = "createpolicy.fractional.L2::evict_first.b64 %w3;\n";
  static final String AWAIT =
      "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;\ncp.async.bulk.wait_group 0;\n";

  private static final String REDUCE = "cp reduce async bulk global shared::cta bulk_group ";

  static final List<Job> ALL = Stream.concat(stores(), hints()).toList();

  private BulkJobs() {}

  static String hint(String opcode) {
    return opcode.contains("cache_hint") ? ", %w3;\n" : ";\n";
  }

  /** Global memory has the first operands, and the tile the second. */
  private static Stream<Job> stores() {
    return Probe.opcodes(
            "cp async bulk global shared::cta bulk_group [L2::cache_hint]\n"
                + (REDUCE + "[L2::cache_hint] and|or|xor b32|b64\n")
                + (REDUCE + "[L2::cache_hint] add u32|s32|u64|f32|f64\n")
                + (REDUCE + "[L2::cache_hint] add noftz f16|bf16\n")
                + (REDUCE + "[L2::cache_hint] min|max u32|s32|u64|s64|f16|bf16\n")
                + (REDUCE + "[L2::cache_hint] inc|dec u32"))
        .map(
            opcode -> {
              String type = Opcode.parse(opcode).typeNames().stream().findFirst().orElse("b32");
              String code =
                  "mad.wide.s32 %address, %thread, -16, %to;\n"
                      + Probe.copy("global", "%from", "global", "%address")
                      + Probe.copy("global", "%from+16", "shared", "%cell")
                      + POLICY
                      + "fence.proxy.async;\nbar.sync 0;\nsetp.eq.u32 %q, %thread, 0;\n"
                      + ("@%q OP [%to], [%tile], 2048" + hint(opcode) + AWAIT);
              return Probe.job(
                  opcode, type, Operands.isFloat(type) && !opcode.contains("hint") ? 16 : 2, code);
            });
  }

  private static Stream<Job> hints() {
    String keep = "st.global.b32 [%to], %a;";
    return Stream.of(
            Probe.family("prefetch const tensormap", _ -> "OP [map];\n" + keep)
                .map(job -> job.declaring(".const .align 64 .b8 map[128];")),
            Probe.family(
                "cp async bulk prefetch L2 global [L2::cache_hint]",
                opcode ->
                    POLICY
                        + "OP [%from], 16"
                        + (opcode.has("L2::cache_hint") ? ", %w3;\n" : ";\n")
                        + keep),
            Probe.family(
                """
                fence acquire sync_restrict::shared::cluster cluster
                fence release sync_restrict::shared::cta cluster
                fence proxy async::generic acquire sync_restrict::shared::cluster cluster
                fence proxy async::generic release sync_restrict::shared::cta cluster
                fence proxy tensormap::generic release cta|cluster|gpu|sys""",
                _ -> "OP;\n" + keep))
        .flatMap(jobs -> jobs);
  }
}
