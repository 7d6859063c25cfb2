package assay.simulator.differential;

import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.matrix.WarpgroupProduct;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Jobs for {@code wgmma}. Each block is one warpgroup with operands of its own. */
final class WarpgroupJobs {
  private static final int THREADS = 128;
  private static final String DENSE = "wgmma.mma_async.sync.aligned.m64nN";
  private static final String SPARSE = "wgmma.mma_async.sp.sync.aligned.m64nN";

  /** Core matrices that follow each other, first along k, with room for a sparse B. */
  private static final long PLAIN = descriptor(0, 128, 512, 0, 0);

  static final List<Job> ALL =
      Stream.of(types(), layouts(), widths()).flatMap(jobs -> jobs).toList();

  private WarpgroupJobs() {}

  /**
   * One product.
   *
   * @param a a descriptor from the start of A's half of the tile, or null for registers
   * @param half the bytes of each half
   * @param flags a bit each for scale-d being false, negating A and B, and transposing A and B
   */
  private record Case(
      String opcode, int width, Long a, long b, int half, int blocks, int flags, int selector) {}

  /** Every opcode, with A in both places, on every kind of operands. */
  private static Stream<Job> types() {
    return Probe.opcodes(WarpgroupProduct.SYNTAX)
        .flatMap(
            opcode -> {
              int blocks = opcode.contains(".s32") ? 2 : MatrixJobs.KINDS;
              return Stream.of(
                  job("shared", new Case(opcode, 16, PLAIN, PLAIN, 4096, blocks, 0, 0)),
                  job("registers", new Case(opcode, 8, null, PLAIN, 512, blocks, 2, 1)),
                  job("fresh", new Case(opcode, 8, null, PLAIN, 512, blocks, 5, 0)));
            });
  }

  /** Every swizzle and transposition, from starts within a line and within a pattern. */
  private static Stream<Job> layouts() {
    var jobs = new ArrayList<Job>();
    for (String opcode :
        List.of(
            DENSE + "k16.f32.f16.f16",
            SPARSE + "k32.f32.bf16.bf16",
            DENSE + "k8.f32.tf32.tf32",
            SPARSE + "k64.s32.s8.u8",
            DENSE + "k256.s32.b1.b1.and.popc")) {
      for (int mode = 0; mode < 4; mode++) {
        for (int flags : opcode.endsWith("f16") ? List.of(0, 8 + 16) : List.of(0)) {
          for (int variant = 0; variant < (opcode.endsWith("f16") ? 4 : 2); variant++) {
            int start = List.of(0, mode == 1 && flags == 0 ? 64 : 1024, 384, 384).get(variant);
            int phase = variant == 3 ? 3 : 0;
            long a = descriptor(start, 2048, 1024, phase, mode);
            long b = descriptor(start, 1024, variant == 0 ? 2048 : 1280, phase, mode);
            String name = "swizzle%d-flags%d-%d".formatted(mode, flags, variant);
            jobs.add(job(name, new Case(opcode, 80, a, b, 22 * 1024, 1, flags, 0)));
          }
        }
      }
    }
    jobs.add(
        job("only-a", new Case(DENSE + "k16.f16.f16.f16", 8, PLAIN, PLAIN, 4096, 1, 8 + 6, 0)));
    jobs.add(job("only-b", new Case(DENSE + "k16.f16.f16.f16", 8, null, PLAIN, 4096, 1, 16, 0)));
    return jobs.stream();
  }

  private static Stream<Job> widths() {
    long b = descriptor(0, 128, 256, 0, 0);
    return Stream.concat(
        IntStream.rangeClosed(1, 32)
            .mapToObj(
                n ->
                    job(
                        "wide",
                        new Case(DENSE + "k16.f32.f16.f16", 8 * n, null, b, 8192, 1, 0, 0))),
        Stream.of("k16.f16.f16.f16", "k32.s32.s8.s8", "k32.f32.e4m3.e4m3")
            .flatMap(
                rest ->
                    Stream.of(24, 256)
                        .map(n -> job("wide", new Case(DENSE + rest, n, null, b, 8192, 1, 0, 0)))));
  }

  private static long descriptor(int start, int leading, int stride, long phase, long mode) {
    return start / 16 | (leading / 16) << 16 | (stride / 16L) << 32 | phase << 49 | mode << 62;
  }

  private static Job job(String variant, Case test) {
    String opcode = test.opcode.replace("nN", "n" + test.width);
    WarpgroupProduct form =
        Objects.requireNonNull(WarpgroupProduct.find(opcode, Architecture.H100.tensorCores()));
    int sums = form.sumRegisters();
    int rowBytes = test.blocks * THREADS * 4;
    String body =
        """
        .reg .b32 %%s<5>, %%d<128>, %%at, %%r<4>;
        .reg .b64 %%from, %%to, %%source, %%a, %%b;
        .reg .pred %%p;
        .shared .align 1024 .b8 tile[%1$d];
        mad.wide.u32 %%from, %%index, 4, %%in;
        mad.wide.u32 %%to, %%index, 4, %%out;
        mad.wide.u32 %%source, %%block, %1$d, %%in;
        mad.wide.u32 %%source, %%thread, 16, %%source;
        mul.lo.u32 %%at, %%thread, 16;
        FILL:
        setp.ge.u32 %%p, %%at, %1$d;
        @%%p bra FULL;
        ld.global.v4.b32 {%%r0, %%r1, %%r2, %%r3}, [%%source+%2$d];
        mov.u32 %%s0, tile;
        add.u32 %%s0, %%s0, %%at;
        st.shared.v4.b32 [%%s0], {%%r0, %%r1, %%r2, %%r3};
        add.u32 %%at, %%at, 2048;
        add.u64 %%source, %%source, 2048;
        bra FILL;
        FULL:
        fence.proxy.async.shared::cta;
        bar.sync 0;
        mov.u64 %%a, tile;
        bfe.u64 %%a, %%a, 4, 14;
        add.u64 %%b, %%a, %4$d;
        add.u64 %%a, %%a, %3$d;
        setp.eq.u32 %%p, %5$d, 0;
        """
                .formatted(
                    2 * test.half,
                    (5 + sums) * rowBytes,
                    test.a == null ? 0 : test.a,
                    test.b + test.half / 16,
                    test.flags & 1)
            + IntStream.range(0, 5 + sums)
                .mapToObj(
                    r ->
                        "ld.global.b32 %s, [%%from+%d];\n"
                            .formatted(r < 5 ? "%s" + r : "%d" + (r - 5), r * rowBytes))
                .collect(Collectors.joining())
            + "wgmma.fence.sync.aligned;\n"
            + instruction(opcode, form, test)
            + "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n"
            + MatrixJobs.storeResults(sums, 32, 0, rowBytes);
    var answer = new Job.Answer(opcode + "/" + variant, 1, 0, sums * rowBytes, 4);
    return Job.generated(
            opcode + "-" + variant,
            body,
            test.blocks,
            THREADS,
            operands(opcode, sums, test),
            List.of(answer))
        .specific();
  }

  private static String instruction(String opcode, WarpgroupProduct form, Case test) {
    var operands = new StringJoiner(", ", opcode + " ", ";\n");
    operands.add(MatrixJobs.vector("%d", 0, form.sumRegisters()));
    operands.add(test.a == null ? MatrixJobs.vector("%s", 0, 4) : "%a").add("%b");
    if (form.selectors() > 0) {
      operands.add("%s4, " + test.selector % form.selectors());
    }
    operands.add("%p");
    if (form.isFloat()) {
      operands.add((test.flags & 2) == 0 ? "1" : "-1").add((test.flags & 4) == 0 ? "1" : "-1");
    }
    if (form.factorBits() == 16) {
      operands.add((test.a == null ? "" : (test.flags >> 3 & 1) + ", ") + (test.flags >> 4));
    }
    return operands.toString();
  }

  /** A row of words for each register, and then each block's tile. */
  private static byte[] operands(String opcode, int sums, Case test) {
    List<String> types = Opcode.parse(opcode).typeNames();
    var random = new Random(types.hashCode());
    LongStream.Builder words = LongStream.builder();
    for (int register = 0; register < 5 + sums; register++) {
      for (int thread = 0; thread < test.blocks * THREADS; thread++) {
        words.add(
            register == 4
                ? MatrixJobs.metadata(opcode, random)
                : MatrixJobs.word(
                    types.get(register < 4 ? 1 : 0), 32, thread / THREADS, register > 4, random));
      }
    }
    for (int at = 0; at < test.blocks * 2 * test.half; at += 4) {
      words.add(
          MatrixJobs.word(
              types.get(1 + at / test.half % 2), 32, at / (2 * test.half), false, random));
    }
    return Job.bytes(words.build().toArray(), 4);
  }
}
