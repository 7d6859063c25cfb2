package assay.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import assay.reference.device.Argument;
import assay.reference.device.DeviceBuffer;
import assay.reference.device.Dim3;
import assay.reference.device.Launch;
import assay.simulator.internal.alu.Form;
import assay.simulator.internal.alu.Forms;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.lane.FormOp;
import assay.simulator.internal.lane.Recipe;
import assay.simulator.internal.lane.WarpLoops;
import assay.simulator.internal.simd.Warmup;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every whole-warp loop gives the bits of the {@link Form} that it stands in for. */
class WarpLoopsTest {
  private static final int ROUNDS = 512;

  /** Some that have no loop written for them, and are given one as they become hot. */
  private static final Set<String> BOUND =
      Set.of("setp.ltu.f32", "max.s32", "cvt.rzi.s16.f32", "div.s64", "ex2.approx.ftz.f32");

  private static final int SLOT = Long.BYTES;
  private static final int OPERANDS = 4;
  private static final long[] EDGES = {
    0,
    1,
    2,
    3,
    4,
    7,
    8,
    15,
    16,
    31,
    32,
    33,
    63,
    64,
    0xff,
    0x3210,
    0x5410,
    0xba98,
    0x1a8f,
    0x7fff,
    0x8000,
    0x7c00,
    0x3c003c00,
    0x7f807f80,
    0x00018001,
    0x7bff7bff,
    0x7f7f7f7f,
    0x7f800000,
    0x00800000,
    0x80800001L,
    0x3f7fffff,
    0x3f808000,
    0x3f801000,
    0x7fffffff,
    0x80000000L,
    0xffffffffL,
    0xffffffe0L,
    -32,
    -1,
    Long.MAX_VALUE,
    Long.MIN_VALUE
  };

  static Stream<String> opcodes() {
    var site = new Op.Site(0, Op.Site.UNGUARDED, false);
    return Forms.table().values().stream()
        .flatMap(List::stream)
        .filter(syntax -> !syntax.toString().matches("(v|set ).*"))
        .flatMap(syntax -> syntax.opcodes().stream())
        .filter(
            opcode -> {
              Form form = Forms.find(opcode);
              if (form == null || form.carry() != null || form.readsCarry()) {
                return false;
              }
              Recipe recipe =
                  Recipe.of(site, form, 0, Collections.nCopies(form.sources().size(), 0));
              return BOUND.contains(opcode)
                  || !(WarpLoops.choose(Opcode.parse(opcode), recipe, true) instanceof FormOp);
            });
  }

  /**
   * Each operand is scattered, evenly spaced or uniform, in all combinations. In odd rounds only
   * some lanes execute, and the others must keep their values.
   */
  @ParameterizedTest
  @MethodSource("opcodes")
  void loopEqualsForm(String opcode) {
    Form form = Forms.find(opcode);
    var random = new SplittableRandom(opcode.hashCode());
    long[] inputs = new long[ROUNDS * OPERANDS * Lanes.COUNT];
    long[] shapes = new long[ROUNDS * OPERANDS * 2];
    for (int row = 0; row < ROUNDS * OPERANDS; row++) {
      int shape = random.nextInt(3);
      long base = value(random) + (shape == 1 ? random.nextInt(-40, 40) : 0);
      long stride = shape == 0 ? 0 : random.nextInt(4) == 0 ? value(random) : random.nextInt(-3, 9);
      shapes[2 * row] = shape == 2 ? 1 : 0;
      shapes[2 * row + 1] = stride;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        inputs[row * Lanes.COUNT + lane] = shape == 2 ? value(random) : base + stride * lane;
      }
    }
    for (boolean vectors : List.of(false, true)) {
      Warmup.force(vectors);
      check(opcode, form, inputs, run(opcode, form, inputs, shapes));
    }
  }

  @AfterAll
  static void leaveVectorsToWarmUp() {
    Warmup.reset();
  }

  private static void check(String opcode, Form form, long[] inputs, long[] results) {
    for (int round = 0; round < ROUNDS; round++) {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        long[] in = new long[OPERANDS];
        for (int i = 0; i < form.sources().size(); i++) {
          in[i] =
              inputs[(round * OPERANDS + i) * Lanes.COUNT + lane] & form.sources().get(i).mask();
        }
        boolean skipped = round % 2 == 1 && lane % 3 == 0;
        long expected = skipped ? 1 : form.function().apply(in[0], in[1], in[2], in[3]);
        long actual = results[round * Lanes.COUNT + lane] & form.result().mask();
        if (actual != expected) {
          assertThat(actual)
              .as("%s of %x %x %x %x", opcode, in[0], in[1], in[2], in[3])
              .inHexadecimal()
              .isEqualTo(expected);
        }
      }
    }
  }

  private static long value(SplittableRandom random) {
    return switch (random.nextInt(4)) {
      case 0, 1 -> EDGES[random.nextInt(EDGES.length)];
      // Floats near one, whose sums cancel and tie.
      case 2 -> (random.nextLong() & 0x83ff83ffL) | 0x3c003c00;
      default -> random.nextLong();
    };
  }

  private static long[] run(String opcode, Form form, long[] inputs, long[] shapes) {
    var rig = new Rig();
    var arguments = new ArrayList<Argument>();
    long[] results = new long[ROUNDS * Lanes.COUNT];
    DeviceBuffer out = rig.device.allocate("results", (long) results.length * SLOT);
    arguments.add(Argument.pointer(out));
    for (long[] data : List.of(inputs, shapes)) {
      DeviceBuffer buffer = rig.device.allocate("operands", (long) data.length * SLOT);
      buffer.write(0, MemorySegment.ofArray(data));
      arguments.add(Argument.pointer(buffer));
    }
    arguments.add(Argument.int32(0));
    rig.device.launch(
        rig.kernel(body(opcode, form)),
        new Launch(Dim3.of(ROUNDS), Dim3.of(Lanes.COUNT), 0, arguments));
    out.read(0, MemorySegment.ofArray(results));
    return results;
  }

  private static String body(String opcode, Form form) {
    var body =
        new StringBuilder(
            "mad.wide.u32 %in, %b, 1024, %in; mad.wide.u32 %work, %b, 64, %work; cvt.u64.u32 %d6, %t;");
    var call = new StringJoiner(", ", "@%p5 " + opcode + " ", ";\n").add("result");
    for (int i = 0; i < form.sources().size(); i++) {
      int bits = form.sources().get(i).bits();
      // A value loaded from one address is known to be uniform.
      body.append(
          """
          ld.global.v2.u64 {%%d0, %%d1}, [%%work+%d]; setp.ne.u64 %%p0, %%d0, 0; ld.global.u64 %%d2, [%%in+%2$d];
          mad.lo.u64 %%d2, %%d6, %%d1, %%d2; mad.wide.u32 %%d3, %%t, 8, %%in; @%%p0 ld.global.u64 %%d2, [%%d3+%2$d];
          """
              .formatted(16 * i, 256 * i));
      body.append(
          bits == 1
              ? ".reg .pred v%1$d; and.b64 %%d2, %%d2, 1; setp.ne.u64 v%1$d, %%d2, 0;".formatted(i)
              : ".reg .b%2$d v%1$d; cvt.u%2$d.u64 v%1$d, %%d2;".formatted(i, bits));
      call.add("v" + i);
    }
    int bits = form.result().bits();
    return body
        + (bits == 1
            ? ".reg .pred result; mov.pred result, 1;"
            : ".reg .b%1$d result; cvt.u%1$d.u64 result, 1;".formatted(bits))
        + "and.b32 %r0, %b, 1; rem.u32 %r1, %t, 3; setp.eq.u32 %p4, %r0, 0; setp.ne.or.u32 %p5, %r1, 0, %p4;"
        + call
        + (bits == 1 ? "selp.u64 %d0, 1, 0, result;" : "cvt.u64.u%d %%d0, result;".formatted(bits))
        + "mad.lo.u32 %r0, %b, 32, %t; mad.wide.u32 %d1, %r0, 8, %out; st.global.u64 [%d1], %d0;";
  }
}
