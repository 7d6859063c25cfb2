package assay.simulator.calibration;

import static assay.reference.device.Argument.int32;
import static assay.reference.device.Argument.pointer;

import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/**
 * A loop of one instruction, each of which needs the result of the one before. One such chain in
 * one warp shows the instruction's latency; many show its rate.
 *
 * <p>In the code, {@code $a} is the register to write and {@code $b} the one last written; {@code
 * $A} and {@code $B} are the same in 64 bits, and {@code $d} is the chain's four accumulators.
 */
enum Chain {
  FMA("fma.rn.f32 $a, $b, %one, $a;"),
  HALF("fma.rn.f16x2 $a, $b, %one, $a;"),
  ADD("add.s32 $a, $a, $b;"),
  LOGIC("lop3.b32 $a, $a, $b, %one, 0x6a;"),
  PERMUTE("prmt.b32 $a, $a, $b, 0x5172;"),
  SELECT("setp.lt.s32 %q, $b, %one; selp.b32 $a, $a, %lane, %q;"),
  MULTIPLY("mad.lo.s32 $a, $b, %one, $a;"),
  ADD64("add.s64 $A, $A, $B;"),
  WIDE("cvt.u32.u64 %t, $B; mad.wide.s32 $A, %t, %one, $A;"),
  MULTIPLY64("mul.lo.s64 $A, $A, $B;"),
  MIXED("lop3.b32 %t, $a, $b, %one, 0x6a; fma.rn.f32 $a, %t, %one, $b;"),
  WIDEN("mov.b32 {%low, %high}, $b; cvt.f32.f16 $a, %high;"),
  NARROW("cvt.rn.f16x2.f32 $a, $a, $b;"),
  TO_FLOAT("cvt.rn.f32.s32 $a, $b;"),
  EXPONENT("ex2.approx.ftz.f32 $a, $b;"),
  DIVIDE("div.rn.f32 $a, 0f3fc00000, $b;"),
  DIVIDE_INTEGER("or.b32 %t, $b, 3; div.s32 $a, %one, %t;"),
  DOUBLE("fma.rn.f64 $A, $B, $B, $A;"),
  SHUFFLE("shfl.sync.bfly.b32 %t, $b, 1, 31, -1; add.rn.f32 $a, $a, %t;"),
  SHARED("mad.lo.u32 %t, $b, %zero, %word; ld.shared.u32 $a, [%t];"),
  SHARED_CONFLICT("mad.lo.u32 %t, $b, %zero, %quad; ld.shared.u32 $a, [%t];"),
  SHARED_VECTOR(
      "mad.lo.u32 %t, $b, %zero, %quad; ld.shared.v4.u32 {$a, %t, %u, %v}, [%t];"
          + " lop3.b32 %t, %t, %u, %v, 0x96; xor.b32 $a, $a, %t;"),
  CONSTANT("lop3.b32 %t, $b, %zero, %entry, 0xea; ld.const.u32 $a, [%t];"),
  LOAD_MATRIX(
      "mad.lo.u32 %t, $b, %zero, %quad;"
          + " ldmatrix.sync.aligned.m8n8.x4.shared.b16 {$a, %t, %u, %v}, [%t];"),
  MATRIX(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
          + " $d, {%one, %lane, %word, %quad}, {%one, %lane}, $d;"),
  BARRIER("fma.rn.f32 $a, $b, %one, $a; bar.sync 0;");

  private static final String ENTRY = "chain";
  private static final int MOST_CHAINS = 4;

  private final String code;

  Chain(String code) {
    this.code = code;
  }

  /** Each of {@code trips} trips has {@code length} instructions, dealt out to the chains. */
  Trial trial(int chains, int length, int blocks, int warps, int trips) {
    return new Trial(
        "%s chains=%s length=%s blocks=%s warps=%s trips=%s"
            .formatted(name().toLowerCase(Locale.ROOT), chains, length, blocks, warps, trips),
        ptx(chains, length),
        ENTRY,
        false,
        List.of(new Trial.Operand("out", Integer.BYTES, Trial.Role.OUTPUT)),
        buffers ->
            new Launch(
                Dim3.of(blocks),
                Dim3.of((long) warps * Walk.LANES),
                0,
                List.of(
                    pointer(Objects.requireNonNull(buffers.get("out"))),
                    int32(trips),
                    int32(0),
                    int32(Float.floatToRawIntBits(1)))));
  }

  /** The constants are parameters, so that the assembler can fold nothing. */
  private String ptx(int chains, int length) {
    var start = new StringBuilder();
    var end = new StringBuilder();
    for (int i = 0; i < 4 * MOST_CHAINS; i++) {
      start.append("mad.lo.u32 %%r%s, %%lane, %s, %%one;\n".formatted(i, i + 1));
      start.append("cvt.u64.u32 %%w%1$s, %%r%1$s;\n".formatted(i));
    }
    for (int i = 0; i < 4 * chains; i++) {
      end.append("mov.b64 {%%t, %%u}, %%w%s;\nxor.b32 %%t, %%t, %%u;\n".formatted(i));
      end.append("lop3.b32 %%v, %%v, %%t, %%r%s, 0x96;\n".formatted(i));
    }
    var body = new StringBuilder();
    for (int i = 0; i < length; i++) {
      int first = 4 * (i % chains);
      int turn = i / chains % 2;
      body.append(
              code.replace("$a", "%r" + (first + turn))
                  .replace("$b", "%r" + (first + 1 - turn))
                  .replace("$A", "%w" + (first + turn))
                  .replace("$B", "%w" + (first + 1 - turn))
                  .replace(
                      "$d",
                      "{%%r%s, %%r%s, %%r%s, %%r%s}"
                          .formatted(first, first + 1, first + 2, first + 3)))
          .append('\n');
    }
    return """
        .version 8.0
        .target sm_80
        .address_size 64
        .const .align 4 .u32 lookup[8] = {1, 2, 3, 4, 5, 6, 7, 8};
        .visible .entry chain(.param .u64 out, .param .u32 trips, .param .u32 zero, .param .u32 one) {
        .shared .align 16 .b8 table[512];
        .reg .pred %%p, %%q;
        .reg .b16 %%low, %%high;
        .reg .b32 %%lane, %%left, %%zero, %%one, %%word, %%quad, %%entry, %%t, %%u, %%v, %%r<16>;
        .reg .b64 %%out, %%w<16>;
        ld.param.u32 %%left, [trips];
        ld.param.u32 %%zero, [zero];
        ld.param.u32 %%one, [one];
        mov.u32 %%lane, %%laneid;
        mov.u32 %%t, lookup;
        and.b32 %%u, %%lane, 7;
        mad.lo.u32 %%entry, %%u, 4, %%t;
        mov.u32 %%t, table;
        mad.lo.u32 %%word, %%lane, 4, %%t;
        mad.lo.u32 %%quad, %%lane, 16, %%t;
        st.shared.v4.u32 [%%quad], {%%one, %%one, %%one, %%one};
        bar.sync 0;
        %sagain:
        .pragma "nounroll";
        %ssub.u32 %%left, %%left, 1;
        setp.ne.u32 %%p, %%left, 0;
        @%%p bra again;
        mov.b32 %%v, 0;
        %ssetp.eq.u32 %%p, %%v, 0x9e3779b9;
        ld.param.u64 %%out, [out];
        @%%p st.global.u32 [%%out], %%v;
        ret;
        }
        """
        .formatted(start, body, end);
  }
}
