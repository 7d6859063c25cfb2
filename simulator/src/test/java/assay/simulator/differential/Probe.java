package assay.simulator.differential;

import assay.simulator.differential.Job.Answer;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.alu.Syntax;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/**
 * Jobs for instructions that touch memory or other threads. A probe is a piece of PTX in which
 * {@code OP} stands for each opcode of a syntax.
 *
 * <p>Each thread has three operands of 16 bytes at {@code %from}, 32 bytes for its answer at {@code
 * %to}, and a cell of 16 bytes in shared memory at {@code %cell}. The operands' first words are in
 * {@code %a}, {@code %b} and {@code %c}.
 */
final class Probe {
  static final int THREADS = 128;

  private static final String PROLOGUE =
      """
      .reg .b64 %from, %to, %cell, %tile, %address, %w<4>;
      .reg .b32 %a, %b, %c, %lane, %mask, %r<4>;
      .reg .pred %p, %q;
      .shared .align 16 .b8 tile[2048];
      mov.u64 %tile, tile;
      mov.u32 %lane, %laneid;
      mad.wide.u32 %from, %index, 48, %in;
      mad.wide.u32 %to, %index, 32, %out;
      mad.wide.u32 %cell, %thread, 16, %tile;
      ld.global.b32 %a, [%from];
      ld.global.b32 %b, [%from+16];
      ld.global.b32 %c, [%from+32];
      """;

  private static final Map<String, byte[]> INPUTS = new ConcurrentHashMap<>();

  private Probe() {}

  /** The opcodes of each line of {@code table}. */
  static Stream<String> opcodes(String table) {
    return Syntax.parseAll(table + "\n").stream()
        .flatMap(syntax -> syntax.opcodes().stream())
        .distinct();
  }

  static Stream<Job> family(String table, Function<Opcode, String> code) {
    return opcodes(table).map(opcode -> job(opcode, "b32", 2, code.apply(Opcode.parse(opcode))));
  }

  /** The operands are edge and random values of {@code type}; 16 blocks pair all its edges. */
  static Job job(String opcode, String type, int blocks, String code) {
    int cases = blocks * THREADS;
    byte[] in = INPUTS.computeIfAbsent(type + "*" + cases, _ -> operands(type, cases));
    IntFunction<String> operands = i -> HexFormat.of().formatHex(in, i / 8 * 48, i / 8 * 48 + 48);
    Answer answer = new Answer(opcode, 1, 0, cases * 32, 4, operands);
    String body = PROLOGUE + code.replace("OP", opcode);
    return Job.generated(opcode, body, blocks, THREADS, in, List.of(answer));
  }

  private static byte[] operands(String type, int cases) {
    long[][] columns = Operands.columns(List.of(type, type, type), LaneJobs.CASES);
    int perOperand = 128 / Operands.bits(type);
    long[] values = new long[cases * 3 * perOperand];
    for (int i = 0; i < values.length; i++) {
      int thread = i / (3 * perOperand);
      // With few cases, step over the edges and into the random values.
      int row = thread * (cases < 2048 ? 15 : 1) + i % perOperand * 601;
      values[i] = columns[i / perOperand % 3][row % LaneJobs.CASES];
    }
    return Job.bytes(values, Operands.bits(type) / 8);
  }

  /** Points {@code %address} at the shared address in {@code register}, as the opcode needs it. */
  static String sharedAddress(Opcode opcode, String register) {
    boolean generic = opcode.modifiers().stream().noneMatch(word -> word.startsWith("shared"));
    return (generic ? "cvta.shared.u64" : "mov.u64") + " %address, " + register + ";\n";
  }

  /** Copies 16 bytes. Each place is a state space and an address. */
  static String copy(String fromSpace, String from, String toSpace, String to) {
    return "ld.%s.v2.b64 {%%w0, %%w1}, [%s];\nst.%s.v2.b64 [%s], {%%w0, %%w1};\n"
        .formatted(fromSpace, from, toSpace, to);
  }
}
