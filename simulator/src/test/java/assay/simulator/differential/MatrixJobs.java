package assay.simulator.differential;

import assay.simulator.differential.Job.Answer;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.gpu.Architecture;
import assay.simulator.internal.matrix.MatrixForm;
import assay.simulator.internal.matrix.MatrixForms;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** A job for each matrix instruction. Each block is one warp with operands of its own. */
final class MatrixJobs {
  private static final int LANES = 32;
  static final int KINDS = 12;
  private static final int MEMORY_BYTES = 4096;
  private static final int TRANSFER_WARPS = 2;

  static final List<Job> ALL = build();

  private MatrixJobs() {}

  private static List<Job> build() {
    return MatrixForms.table().stream()
        .flatMap(syntax -> syntax.opcodes().stream())
        .map(
            opcode ->
                switch (Objects.requireNonNull(
                    MatrixForms.find(opcode, Architecture.H100.tensorCores()), opcode)) {
                  case MatrixForm.Compute form -> compute(opcode, form);
                  case MatrixForm.Transfer form -> transfer(opcode, form);
                })
        .toList();
  }

  private static Job compute(String opcode, MatrixForm.Compute form) {
    List<String> named = Opcode.parse(opcode).typeNames();
    List<String> types =
        switch (named.size()) {
          case 1 -> named;
          case 2 -> List.of("f16", "f16", named.getLast());
          default -> named.subList(1, 4);
        };
    int bits = form.registerBits();
    boolean exact = form instanceof MatrixForm.Sparse && !Operands.isFloat(types.getFirst());
    int warps = opcode.startsWith("mma") && bits == 32 && !exact ? 8 * KINDS : KINDS;
    int rowBytes = warps * LANES * bits / 8;
    Random random = new Random(types.hashCode());
    LongStream.Builder words = LongStream.builder();
    StringBuilder body = new StringBuilder(registers(bits));
    StringJoiner operands = new StringJoiner(", ", opcode + " ", ";\n");
    boolean braces = types.size() > 1;
    operands.add(braces ? vector("%d", 0, form.resultRegisters()) : "%d0");
    int register = 0;
    for (int operand = 0; operand < types.size(); operand++) {
      int count = form.sourceRegisters().get(operand);
      operands.add(braces ? vector("%s", register, count) : "%s0");
      for (int end = register + count; register < end; register++) {
        body.append(
            "ld.global.b%d %%s%d, [%%from+%d];\n".formatted(bits, register, register * rowBytes));
        for (int thread = 0; thread < warps * LANES; thread++) {
          words.add(word(types.get(operand), bits, thread / LANES % KINDS, operand == 2, random));
        }
      }
    }
    int runs = form instanceof MatrixForm.Sparse sparse ? sparse.selectors() : 1;
    if (form instanceof MatrixForm.Sparse) {
      body.append("ld.global.b32 %%s%d, [%%from+%d];\n".formatted(register, register * rowBytes));
      for (int thread = 0; thread < warps * LANES; thread++) {
        words.add(metadata(opcode, random));
      }
      operands.add("%s" + register).add("SELECTOR");
    }
    for (int run = 0; run < runs; run++) {
      body.append(operands.toString().replace("SELECTOR", Integer.toString(run)));
      body.append(
          storeResults(form.resultRegisters(), bits, run * form.resultRegisters(), rowBytes));
    }
    Answer answer = new Answer(opcode, 1, 0, runs * form.resultRegisters() * rowBytes, bits / 8);
    byte[] in = Job.bytes(words.build().toArray(), bits / 8);
    return Job.generated(opcode, body.toString(), warps, LANES, in, List.of(answer));
  }

  /** Eight chunks' worth of the metadata that PTX defines for a sparse opcode. */
  static long metadata(String opcode, Random random) {
    String nibbles =
        opcode.contains("tf32") ? "4e" : opcode.contains("ordered") ? "489cde" : "489cde12367b";
    long word = 0;
    for (int i = 0; i < 8; i++) {
      word = word << 4 | Character.digit(nibbles.charAt(random.nextInt(nibbles.length())), 16);
    }
    return word;
  }

  static long word(String type, int registerBits, int kind, boolean isAddend, Random random) {
    int bits = Operands.bits(type);
    long word = 0;
    for (int shift = 0; shift < registerBits; shift += bits) {
      long element =
          Operands.isFloat(type)
              ? floatElement(type, kind, isAddend, random)
              : isAddend ? Operands.random(type, random) : random.nextLong() >>> -bits;
      word |= element << shift;
    }
    return word;
  }

  /** Each kind of warp aims at one regime of the arithmetic. */
  private static long floatElement(String type, int kind, boolean isAddend, Random random) {
    Operands.FloatBits format = Operands.FloatBits.of(type);
    int bias = format.bias();
    long zero = random.nextBoolean() ? format.sign() : 0;
    boolean rarely = random.nextInt(16) == 0;
    return switch (kind) {
      case 0 -> format.random(random, -2, 1);
      case 1 -> format.random(random, -14, 6);
      case 2 -> format.random(random, -bias, bias);
      case 3 -> rarely ? Operands.edge(type, random) : format.random(random, -2, 1);
      case 4 -> Operands.edge(type, random);
      case 5 -> rarely ? format.random(random, -bias, 3) : zero;
      // Every product is minus zero or, rarely, plus zero.
      case 6 -> isAddend ? zero : format.sign() * (rarely ? 1 : 0);
      case 7 -> format.random(random, -bias, 2 - bias) >>> (rarely ? 0 : random.nextInt(3));
      // Sums that are near the least and the greatest values of the factors' range.
      case 8 ->
          isAddend
              ? (rarely ? format.random(random, -bias, -bias) : zero)
              : format.random(random, -bias / 2 - 14, -bias / 2 - 3);
      case 9 ->
          isAddend
              ? format.random(random, bias - 2, bias)
              : format.random(random, bias / 2 - 2, bias / 2);
      // Terms that cancel exactly, and leave the small ones.
      case 10 -> rarely ? format.random(random, -15, -8) : zero | format.power(random.nextInt(2));
      default -> isAddend ? format.random(random, 4, 24) : format.random(random, -4, 2);
    };
  }

  private static Job transfer(String opcode, MatrixForm.Transfer form) {
    int bits = form.registerBits();
    int count = form.registers();
    int rowBytes = TRANSFER_WARPS * LANES * bits / 8;
    int memoryBytes = TRANSFER_WARPS * MEMORY_BYTES;
    boolean wmma = form.defaultStride() != 0;
    boolean shared = !wmma || opcode.contains(".shared");
    StringBuilder body = new StringBuilder(registers(bits));
    body.append(".reg .b64 %memory, %tile, %address, %copy;\n.reg .b32 %row;\n");
    body.append(
        "mad.wide.u32 %%memory, %%block, %d, %s;\n"
            .formatted(MEMORY_BYTES, form.isStore() ? "%out" : "%in"));
    body.append(
        ".shared .align 128 .b8 tile[%d];\nmov.u64 %%tile, tile;\n".formatted(MEMORY_BYTES));
    body.append(shared ? copy("global", "%memory", "shared", "%tile") : "");
    body.append("mov.u64 %%address, %s;\n".formatted(shared ? "%tile" : "%memory"));
    if (!wmma) {
      body.append("mad.lo.u32 %row, %thread, 37, 5;\nand.b32 %row, %row, 255;\n");
      body.append("mad.wide.u32 %address, %row, 16, %address;\n");
    }
    if (!opcode.contains(".shared") && !opcode.contains(".global")) {
      body.append("cvta.%s.u64 %%address, %%address;\n".formatted(shared ? "shared" : "global"));
    }
    // wmma runs twice: with its default stride, and with 32 bytes more on every row.
    int padded =
        form.defaultStride() + 256 / Operands.bits(Opcode.parse(opcode).typeNames().getFirst());
    List<String> strides = wmma ? List.of("", ", " + padded) : List.of("");
    for (int i = 0; i < strides.size(); i++) {
      String address = "[%%address+%d]".formatted(i * 1024);
      if (form.isStore()) {
        for (int r = 0; r < count; r++) {
          body.append(
              "ld.global.b%d %%s%d, [%%from+%d];\n".formatted(bits, r, (i * count + r) * rowBytes));
        }
        body.append(
            "%s %s, %s%s;\n".formatted(opcode, address, vector("%s", 0, count), strides.get(i)));
      } else {
        body.append(
            "%s %s, %s%s;\n".formatted(opcode, vector("%d", 0, count), address, strides.get(i)));
        body.append(storeResults(count, bits, i * count, rowBytes));
      }
    }
    body.append(shared && form.isStore() ? copy("shared", "%tile", "global", "%memory") : "");
    byte[] in = new byte[memoryBytes];
    new Random(1).nextBytes(in);
    int outBytes = form.isStore() ? memoryBytes : strides.size() * count * rowBytes;
    Answer answer = new Answer(opcode, 1, 0, outBytes, bits / 8);
    return Job.generated(opcode, body.toString(), TRANSFER_WARPS, LANES, in, List.of(answer));
  }

  private static String registers(int bits) {
    return """
        .reg .b%1$d %%s<32>, %%d<8>;
        .reg .b64 %%from, %%to;
        mad.wide.u32 %%from, %%index, %2$d, %%in;
        mad.wide.u32 %%to, %%index, %2$d, %%out;
        """
        .formatted(bits, bits / 8);
  }

  private static String copy(String fromSpace, String from, String toSpace, String to) {
    StringBuilder code = new StringBuilder("bar.sync 0;\n{\n");
    code.append(".reg .b64 %source, %target, %high;\n");
    code.append("mad.wide.u32 %%source, %%thread, 16, %s;\n".formatted(from));
    code.append("mad.wide.u32 %%target, %%thread, 16, %s;\n".formatted(to));
    for (int offset = 0; offset < MEMORY_BYTES; offset += 16 * LANES) {
      code.append("ld.%s.v2.b64 {%%copy, %%high}, [%%source+%d];\n".formatted(fromSpace, offset));
      code.append("st.%s.v2.b64 [%%target+%d], {%%copy, %%high};\n".formatted(toSpace, offset));
    }
    return code + "}\nbar.sync 0;\n";
  }

  static String storeResults(int count, int bits, int firstRow, int rowBytes) {
    return IntStream.range(0, count)
        .mapToObj(
            r -> "st.global.b%d [%%to+%d], %%d%d;\n".formatted(bits, (firstRow + r) * rowBytes, r))
        .collect(Collectors.joining());
  }

  static String vector(String prefix, int first, int count) {
    return IntStream.range(first, first + count)
        .mapToObj(r -> prefix + r)
        .collect(Collectors.joining(", ", "{", "}"));
  }
}
