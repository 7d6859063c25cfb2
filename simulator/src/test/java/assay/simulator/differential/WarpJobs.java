package assay.simulator.differential;

import assay.simulator.internal.alu.Opcode;
import java.util.List;
import java.util.stream.Stream;

/** Instructions among the lanes of a warp. */
final class WarpJobs {
  /** Splits each warp into two groups, whose masks are in {@code %mask}. */
  private static final String GROUPS =
      """
      mov.u32 %r0, %lanemask_eq;
      and.b32 %r0, %r0, 0x0f31c0a6;
      setp.ne.u32 %q, %r0, 0;
      selp.b32 %mask, 0x0f31c0a6, 0xf0ce3f59, %q;
      """;

  private static final String SHUFFLE =
      """
      OP %r0|%p, %a, %b, %c, -1;
      selp.b32 %r1, 1, 0, %p;
      OP %r2, %a, 3, 0x181f, 0xffffffff;
      OP %a, %a, 5, 31, -1;
      st.global.v4.b32 [%to], {%r0, %r1, %r2, %a};
      """;

  static final List<Job> ALL = build();

  private WarpJobs() {}

  private static List<Job> build() {
    return Stream.of(
            Probe.opcodes("shfl sync up|down|bfly|idx b32")
                .map(op -> Probe.job(op, "b32", 32, SHUFFLE)),
            Probe.family("vote sync all|any|uni pred\nvote sync ballot b32", WarpJobs::vote),
            Probe.family("match any|all sync b32|b64", WarpJobs::match),
            Probe.family(
                "redux sync add|min|max u32|s32\nredux sync and|or|xor b32",
                _ ->
                    GROUPS
                        + "OP %r0, %b, -1;\nOP %r1, %c, %mask;\nst.global.v2.b32 [%to], {%r0, %r1};"),
            Probe.family(
                "activemask b32",
                _ -> "setp.gt.u32 %p, %thread, 76;\n@%p exit;\nOP %r0;\nst.global.b32 [%to], %r0;"),
            Probe.family(
                "elect sync",
                _ ->
                    """
                    OP %r0|%p, -1;
                    selp.b32 %r1, 1, 0, %p;
                    st.global.v2.b32 [%to], {%r0, %r1};
                    setp.lt.u32 %p, %lane, 4;
                    @%p exit;
                    OP _|%p, 0xfffffff0;
                    @%p st.global.b32 [%to+8], %a;
                    """))
        .flatMap(jobs -> jobs)
        .toList();
  }

  private static String vote(Opcode opcode) {
    String plain =
        opcode.has("ballot") ? "OP %r0, %q, -1;\n" : "OP %p, %q, -1;\nselp.b32 %r0, 1, 0, %p;\n";
    String negated =
        opcode.has("ballot")
            ? "OP %r1, !%q, %mask;\n"
            : "OP %p, !%q, %mask;\nselp.b32 %r1, 1, 0, %p;\n";
    // True in some warps, false in others, and mixed in one.
    return GROUPS
        + "setp.lt.u32 %q, %index, 98;\n"
        + plain
        + negated
        + "st.global.v2.b32 [%to], {%r0, %r1};";
  }

  private static String match(Opcode opcode) {
    String value = opcode.has("b64") ? "%w0" : "%a";
    return GROUPS
        + """
        setp.lt.u32 %p, %thread, 66;
        and.b32 %a, %c, 3;
        selp.b32 %a, 9, %a, %p;
        mov.b64 %w0, {%block, %a};
        OP %r0, VALUE, -1;
        OP %r1SECOND, VALUE, %mask;
        selp.b32 %r2, 1, 0, %p;
        st.global.v4.b32 [%to], {%r0, %r1, %r2, %a};
        """
            .replace("VALUE", value)
            .replace("SECOND", opcode.has("all") ? "|%p" : "");
  }
}
