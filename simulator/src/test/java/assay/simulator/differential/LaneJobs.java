package assay.simulator.differential;

import assay.ptx.Type;
import assay.simulator.differential.Job.Answer;
import assay.simulator.internal.alu.Form;
import assay.simulator.internal.alu.Forms;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A job for each batch of lane instructions that take the same types of operand. */
final class LaneJobs {
  static final int CASES = 4096;
  private static final int THREADS = 256;
  private static final int BATCH = 100;
  private static final List<String> PARTS = List.of("", "b0", "b1", "b2", "b3", "h0", "h1");

  static final List<Job> ALL = build();

  private LaneJobs() {}

  /**
   * An opcode as one instruction writes it.
   *
   * @param table the truth table of {@code lop3}, which must be a constant; else -1
   */
  record Use(String opcode, List<String> selectors, int table) {
    Form form() {
      return Objects.requireNonNull(Forms.find(opcode, selectors), this::toString);
    }

    /** The types of the values that the kernel loads: the sources, then any carry. */
    List<String> inputs() {
      Form form = form();
      Stream<String> carry = form.readsCarry() ? Stream.of("pred") : Stream.empty();
      return Stream.concat(form.sources().stream().map(Type::toString), carry).toList();
    }

    @Override
    public String toString() {
      return opcode
          + (table >= 0
              ? "/" + table
              : selectors.isEmpty() ? "" : "/" + String.join(",", selectors));
    }
  }

  private static List<Job> build() {
    List<Job> jobs = new ArrayList<>();
    for (var group : byInputs().entrySet()) {
      long[][] columns = Operands.columns(group.getKey(), CASES);
      List<Use> uses = group.getValue();
      for (int start = 0; start < uses.size(); start += BATCH) {
        String name = "lane-" + String.join("-", group.getKey()) + "-" + start / BATCH;
        List<Use> batch = uses.subList(start, Math.min(start + BATCH, uses.size()));
        jobs.add(job(name, group.getKey(), columns, batch));
      }
    }
    return jobs;
  }

  static Map<List<String>, List<Use>> byInputs() {
    return Forms.table().values().stream()
        .flatMap(List::stream)
        .flatMap(syntax -> syntax.opcodes().stream())
        .distinct()
        .flatMap(LaneJobs::uses)
        .distinct()
        .collect(Collectors.groupingBy(Use::inputs, LinkedHashMap::new, Collectors.toList()));
  }

  private static Stream<Use> uses(String opcode) {
    if (opcode.startsWith("lop3")) {
      int step = opcode.equals("lop3.b32") ? 1 : 51;
      return IntStream.iterate(0, table -> table < 256, table -> table + step)
          .mapToObj(table -> new Use(opcode, List.of(), table));
    }
    Random random = new Random(opcode.hashCode());
    Stream<Use> selected =
        Stream.generate(() -> new Use(opcode, selectors(opcode, random), -1))
            .filter(use -> Forms.find(opcode, use.selectors()) != null)
            .limit(!opcode.startsWith("v") ? 0 : opcode.matches(".*\\.(add|min|max)") ? 1 : 3);
    return Stream.concat(Stream.of(new Use(opcode, List.of(), -1)), selected);
  }

  private static List<String> selectors(String opcode, Random random) {
    if (opcode.matches("v[a-z]+[24].*")) {
      int count = opcode.matches("v[a-z]+4.*") ? 4 : 2;
      String prefix = count == 4 ? "b" : "h";
      int written = 1 + random.nextInt((1 << count) - 1);
      StringBuilder[] parts =
          Stream.generate(() -> new StringBuilder(prefix)).limit(3).toArray(StringBuilder[]::new);
      for (int i = count - 1; i >= 0; i--) {
        parts[0].append((written >> i & 1) != 0 ? String.valueOf(i) : "");
        parts[1].append(random.nextInt(2 * count));
        parts[2].append(random.nextInt(2 * count));
      }
      return List.of(parts[0].toString(), parts[1].toString(), parts[2].toString(), "");
    }
    boolean multiplies = opcode.startsWith("vmad");
    Supplier<String> part = () -> PARTS.get(random.nextInt(PARTS.size()));
    Supplier<String> sign = () -> multiplies && random.nextInt(3) == 0 ? "-" : "";
    return List.of(
        multiplies || opcode.matches(".*\\.(add|min|max)") ? "" : part.get(),
        sign.get() + part.get(),
        sign.get() + part.get(),
        sign.get());
  }

  private static Job job(String name, List<String> inputs, long[][] columns, List<Use> uses) {
    StringBuilder body =
        new StringBuilder(
            """
            .reg .b64 %from, %to1, %to2, %to4, %to8, %d64;
            .reg .b32 %d32, %flag;
            .reg .b16 %d16;
            .reg .b8 %d8;
            .reg .pred %d1, %second;
            mad.wide.u32 %from, %index, 8, %in;
            mad.wide.u32 %to1, %index, 1, %out;
            mad.wide.u32 %to2, %index, 2, %out;
            mad.wide.u32 %to4, %index, 4, %out;
            mad.wide.u32 %to8, %index, 8, %out;
            """);
    for (int i = 0; i < inputs.size(); i++) {
      body.append(load(i, Operands.bits(inputs.get(i))));
    }
    List<Answer> answers = new ArrayList<>();
    IntFunction<String> operands =
        i -> Arrays.stream(columns).map(column -> Long.toHexString(column[i])).toList().toString();
    for (Use use : uses) {
      Form form = use.form();
      body.append(instruction(use, form));
      if (form.carry() != null) {
        body.append("addc.u32 %flag, 0, 0;\n");
        body.append(store("%flag", 1, use + "/carry", answers, operands));
      }
      if (form.second() != null) {
        body.append("selp.u32 %flag, 1, 0, %second;\n");
        body.append(store("%flag", 1, use + "/second", answers, operands));
      }
      int bits = registerBits(form.result());
      if (bits == 1) {
        body.append("selp.u32 %flag, 1, 0, %d1;\n");
      }
      String result = bits == 1 ? "%flag" : "%d" + bits;
      body.append(store(result, Math.ceilDiv(bits, 8), use.toString(), answers, operands));
    }
    byte[] in = Job.bytes(Arrays.stream(columns).flatMapToLong(Arrays::stream).toArray(), 8);
    return Job.generated(name, body.toString(), CASES / THREADS, THREADS, in, answers);
  }

  /** A byte goes to a wider register, which shows how it is extended. */
  static int registerBits(Type result) {
    return result.bits() == 8 ? 32 : result.bits();
  }

  private static String load(int input, int bits) {
    int offset = input * CASES * Long.BYTES;
    if (bits == 1) {
      return """
          .reg .pred %%s%1$d;
          ld.global.u32 %%flag, [%%from+%2$d];
          setp.ne.u32 %%s%1$d, %%flag, 0;
          """
          .formatted(input, offset);
    }
    return ".reg .b%1$d %%s%2$d;\nld.global.b%1$d %%s%2$d, [%%from+%3$d];\n"
        .formatted(Math.max(bits, 16), input, offset);
  }

  private static String instruction(Use use, Form form) {
    if (use.opcode().matches("cvt.*(8\\.bf16|bf16\\..8)")) {
      // Beside bf16, ptxas takes a byte only in a register of just that size.
      return form.result().bits() == 8
          ? use.opcode() + " %d8, %s0;\ncvt.u32.u8 %d32, %d8;\n"
          : "cvt.u8.u16 %d8, %s0;\n" + use.opcode() + " %d16, %d8;\n";
    }
    int sources = form.sources().size();
    StringJoiner operands = new StringJoiner(", ", use.opcode() + " ", ";\n");
    String result = "%d" + registerBits(form.result()) + (form.second() == null ? "" : "|%second");
    for (int i = 0; i <= sources; i++) {
      String selector = use.selectors().isEmpty() ? "" : use.selectors().get(i);
      String part = selector.replace("-", "");
      String register =
          i == 0 ? result : i == 4 && use.table() >= 0 ? "" + use.table() : "%s" + (i - 1);
      operands.add(
          (selector.startsWith("-") ? "-" : "") + register + (part.isEmpty() ? "" : "." + part));
    }
    String carry =
        "selp.u32 %%flag, 1, 0, %%s%d;\nadd.cc.u32 %%flag, %%flag, -1;\n".formatted(sources);
    return (form.readsCarry() ? carry : "") + operands;
  }

  private static String store(
      String register, int width, String name, List<Answer> answers, IntFunction<String> operands) {
    int offset = answers.isEmpty() ? 0 : answers.getLast().offset() + answers.getLast().size();
    answers.add(new Answer(name, 1, offset, CASES * width, width, operands));
    return "st.global.b%d [%%to%d+%d], %s;\n".formatted(8 * width, width, offset, register);
  }
}
