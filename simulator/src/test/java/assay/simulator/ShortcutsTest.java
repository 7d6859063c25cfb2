package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.RunReport;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.gpu.Architecture.TensorCores;
import assay.simulator.internal.matrix.MatrixForm;
import assay.simulator.internal.matrix.MatrixForms;
import assay.simulator.internal.matrix.TiledProduct;
import assay.simulator.internal.simd.Tiles;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each short way through the simulator gives what the long way gives. */
class ShortcutsTest {

  /** Operands lie within a few binades of a random one, and some are zero. */
  @ParameterizedTest
  @CsvSource({
    "h100, m16n8k16.row.col.f32.f16.f16.f32, 16, 10",
    "a100, m16n8k16.row.col.f32.f16.f16.f32, 16, 10",
    "h100, m16n8k16.row.col.f32.bf16.bf16.f32, 16, 7",
    "h100, m16n8k8.row.col.f32.tf32.tf32.f32, 32, 23",
    "ada, m16n8k32.row.col.f32.e4m3.e5m2.f32, 8, 2",
    "h100, m16n8k32.row.col.s32.u8.s8.s32, 8, 8",
    "h100, m16n8k64.row.col.s32.s4.u4.s32, 8, 8"
  })
  void vectorsMultiplyAsPlainCodeDoes(String gpu, String form, int bits, int fractionBits) {
    TensorCores cores = Architecture.find(gpu).orElseThrow().tensorCores();
    var plain = (MatrixForm.Compute) MatrixForms.find("mma.sync.aligned." + form, cores);
    TiledProduct tiled = plain.tiled();
    var random = new SplittableRandom(1);
    int taken = 0;
    for (int round = 0; round < 150; round++) {
      long[] sources = new long[320];
      // Equal factors just below a power of two make the largest totals.
      boolean equal = round % 5 == 0;
      fill(random, sources, 0, 128, bits, fractionBits, equal);
      fill(random, sources, 128, 192, bits, fractionBits, equal);
      // Padding with zeros, from some row of A or some column of B on.
      for (int i = 0; round % 7 > 4 && i < 192; i++) {
        int line = i < 128 ? tiled.a()[i] % 16 : tiled.b()[i - 128] % 8;
        sources[i] = (round % 7 == 5) == (i < 128) && line >= round % 8 ? 0 : sources[i];
      }
      long[] expected = new long[128];
      // The sums are an earlier result, or anything.
      plain.execute(sources, expected);
      for (int i = 0; i < 128; i++) {
        sources[192 + i] =
            round % 3 == 0
                ? random.nextInt(0x7f000000)
                : expected[round % 3 == 1 ? i : random.nextInt(128)]
                    >>> (equal ? 23 : 0)
                    << (equal ? 23 : 0);
        sources[192 + i] -= equal && sources[192 + i] << 33 >>> 33 > 1L << 27 ? 10L << 22 : 0;
      }
      plain.execute(sources, expected);
      Tiles tiles = new Tiles().fit(tiled.m(), tiled.n(), tiled.k());
      for (int i = 0; i < 128; i++) {
        tiles.a[tiled.a()[i]] = (int) sources[i];
        tiles.b[tiled.b()[i % 64]] = (int) sources[128 + i % 64];
        tiles.sums[tiled.sums()[i]] = (int) sources[192 + i];
      }
      if (tiled.twin().multiply(tiles)) {
        taken++;
        assertThat(
                Arrays.stream(tiled.sums())
                    .mapToLong(at -> Integer.toUnsignedLong(tiles.sums[at]))
                    .toArray())
            .as("round %s", round)
            .isEqualTo(expected);
      }
    }
    assertThat(taken).isGreaterThan(50);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void vectorsDeclineAnInfinityThatMeetsOnlyZeros(boolean inA) {
    TensorCores cores = Architecture.find("h100").orElseThrow().tensorCores();
    var plain =
        (MatrixForm.Compute)
            MatrixForms.find("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", cores);
    Tiles tiles = new Tiles().fit(16, 8, 16);
    assertThat(plain.tiled().twin().multiply(tiles)).isTrue();
    (inA ? tiles.a : tiles.b)[inA ? 127 : 63] = 0x7c00;
    assertThat(plain.tiled().twin().multiply(tiles)).isFalse();
  }

  private static void fill(
      SplittableRandom random,
      long[] words,
      int from,
      int to,
      int bits,
      int fractionBits,
      boolean equal) {
    long size = (1L << (bits - 1)) - 1;
    long centre = random.nextLong(size + 1);
    long spread = 1L << (fractionBits + random.nextInt(3));
    for (int i = from; i < to; i++) {
      for (int shift = 0; shift < Integer.SIZE; shift += bits) {
        long near = Math.clamp(centre + random.nextLong(-spread, spread), 0, size);
        long any = (random.nextInt(8) == 0 ? 0 : near) | random.nextLong(2) << (bits - 1);
        words[i] |= (equal ? (centre | ((1L << fractionBits) - 1)) & size : any) << shift;
      }
    }
  }

  /** A bulk copy's wait, which nothing executes, takes the kernel's ledger away. */
  @Test
  void theLedgerChangesNoFinding() {
    var random = new SplittableRandom(2);
    int faulty = 0;
    for (int round = 0; round < 600; round++) {
      String body = randomAccesses(random);
      RunReport with = new Rig().run(body + "ret;", 2, 96);
      RunReport without = new Rig().run(body + "ret; cp.async.bulk.wait_group 0;", 2, 96);
      assertThat(with.findings()).as(body).isEqualTo(without.findings());
      faulty += with.findings().isEmpty() ? 0 : 1;
    }
    assertThat(faulty).isBetween(120, 520);
  }

  private static String randomAccesses(SplittableRandom random) {
    var body =
        new StringBuilder(
            "mov.u32 %r1, s; mad.wide.u32 %d0, %t, 4, %in; setp.lt.u32 %p0, %t, 40;\n");
    body.append(
        "mad.lo.u32 %r0, %t, 32, %r1; add.u32 %r0, %r0, 1024; st.shared.v2.u64 [%r0], {0, 0}; st.shared.v2.u64 [%r0+16], {0, 0}; bar.sync 0;\n");
    for (int i = 0; i < 9; i++) {
      body.append(
          "xor.b32 %%r0, %%t, %s; mad.lo.u32 %%r0, %%r0, %s, %%r1;"
              .formatted(
                  List.of(0, 0, 0, 1, 32).get(random.nextInt(5)),
                  List.of(4, 4, 4, 8, 0).get(random.nextInt(5))));
      String at = "[%r0+" + 1024 * random.nextInt(3) + "]";
      body.append(
              switch (random.nextInt(15)) {
                case 0, 1 -> "ld.shared.u32 %r2, " + at + ";";
                case 2 -> "@%p0 ld.shared.u8 %r2, " + at + ";";
                case 9 ->
                    "ld.shared.u32 %r2, "
                        + at
                        + "; st.shared.u32 "
                        + at
                        + ", "
                        + random.nextInt(2)
                        + ";";
                case 10 -> "st.volatile.shared.u32 " + at + ", " + random.nextInt(2) + ";";
                case 3 -> "st.shared.u32 " + at + ", %t;";
                case 4 -> "st.shared.u16 " + at + ", 7;";
                case 5 -> "cp.async.ca.shared.global " + at + ", [%d0], 4; cp.async.commit_group;";
                case 6 -> "cp.async.wait_group " + random.nextInt(2) + ";";
                case 7 -> "bar.warp.sync -1;";
                case 8 -> "red.shared.add.u32 " + at + ", 1;";
                default -> "bar.sync 0;";
              })
          .append('\n');
    }
    return body.toString();
  }

  /** Sums of floats and tickets both show the order of the blocks. */
  @Test
  void atomicsKeepTheirOrderOnSeveralThreads() {
    String body =
        """
        mov.u32 %r0, 0; and.b32 %r1, %b, 7; mad.lo.u32 %r1, %r1, 100, 100;
        busy: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, %r1; @%p0 bra busy;
        setp.ne.u32 %p0, %t, 0; @%p0 ret;
        cvt.rn.f32.u32 %r2, %b; sin.approx.f32 %r2, %r2; red.global.add.f32 [%work+4], %r2;
        mad.wide.u32 %d0, %b, 4, %work; st.global.u32 [%d0+8], %b; FENCE
        atom.global.add.u32 %r3, [%work], 1; mad.wide.u32 %d1, %r3, 4, %out; st.global.u32 [%d1], %b;
        setp.ne.u32 %p0, %r3, 499; @%p0 ret;
        fence.acq_rel.gpu; st.global.u32 [%work], 0; ld.global.u32 %r4, [%work+1200]; st.global.u32 [%out+2000], %r4;
        """;
    for (String fence : List.of("fence.acq_rel.gpu;", "")) {
      var one = new Rig(1);
      var three = new Rig(3);
      RunReport expected = one.run(body.replace("FENCE", fence), 500, 32);
      assertThat(expected.findings().isEmpty()).isEqualTo(!fence.isEmpty());
      assertThat(three.run(body.replace("FENCE", fence), 500, 32)).isEqualTo(expected);
      assertThat(Rig.ints(three.out, 501)).isEqualTo(Rig.ints(one.out, 501));
      assertThat(Rig.ints(three.work, 502)).isEqualTo(Rig.ints(one.work, 502));
    }
  }

  @Test
  void aRegisterKeepsItsValueAroundALoopAndInLanesThatWait() {
    int[] sums =
        new Rig()
            .outputs(
                "",
                """
        mul.lo.u32 %r0, %t, 3; mov.u32 %r1, 0; mov.u32 %r2, 0;
        again: add.u32 %r1, %r1, %r0; mov.u32 %r3, 1; add.u32 %r2, %r2, %r3; mov.u32 %r4, 2; add.u32 %r1, %r1, %r4;
        setp.le.u32 %p0, %r2, %t; @%p0 bra again;
        st.global.u32 [%mine], %r1;
        """,
                32);
    assertThat(sums).isEqualTo(IntStream.range(0, 32).map(t -> (t + 1) * (3 * t + 2)).toArray());
  }

  @Test
  void aRegisterWhoseWriteIsSkippedHasNoValueOfAnother() {
    RunReport report =
        new Rig()
            .run(
                """
        mov.u32 %r0, 5; setp.lt.u32 %p0, %t, %r0; @%p0 bra skip;
        mov.u32 %r1, 6;
        skip: st.global.u32 [%mine], %r1;
        """,
                1, 32);
    assertThat(report.findings())
        .singleElement()
        .asString()
        .contains("register %r1, which nothing wrote");
  }
}
