package assay.simulator.differential;

import assay.simulator.internal.alu.Opcode;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Loads, stores, atomics, moves and address conversions. */
final class MemoryJobs {
  private static final String NARROW = "b8|b16|b32|u8|u16|u32|s8|s16|s32|f32";
  private static final String WIDE = "b64|u64|s64|f64";

  private static final String EVICTION =
      "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate";

  private static final String ACCESSES =
      ("ld|st [global|shared|local] [v2|v4] " + NARROW + "\n")
          + ("ld|st [global|shared|local] [v2] " + WIDE + "\n")
          + """
          ld|st shared::cta|shared::cluster [v4] b32
          ld|st weak|volatile [global|shared] b32
          ld [global] ca|cg|cs|lu|cv b32
          st [global] wb|cg|cs|wt b32
          ld relaxed|acquire cta|cluster|gpu|sys [global|shared|shared::cta|shared::cluster] b32
          st relaxed|release cta|cluster|gpu|sys [global|shared|shared::cta|shared::cluster] b32
          ld|st mmio relaxed sys global b32
          ld|st global L2::cache_hint b32
          ld|st relaxed gpu global L2::cache_hint b32
          ld global [nc] L2::64B|L2::128B|L2::256B v4 b32
          ld relaxed gpu global L2::64B|L2::128B|L2::256B v2|v4 b32
          ld global [ca|cg|cs] nc s8|b32
          ldu global v2|v4 s16|f32
          """
          + ("ld|st global " + EVICTION + " b32\n")
          + ("ld|st relaxed gpu global " + EVICTION + " b32\n")
          + ("ld|st relaxed sys [v2] " + NARROW + "|" + WIDE + "\n")
          + ("st release cta v4 b32\nldu " + NARROW + "|" + WIDE);

  private static final String ATOMICS =
      """
      atom|red [global|shared] and|or|xor b32|b64
      atom|red [global|shared] add u32|s32|u64|f32|f64
      atom|red [global|shared] inc|dec u32
      atom|red [global|shared] min|max u32|s32|u64|s64
      atom|red [global|shared] add noftz f16|f16x2|bf16|bf16x2
      atom [global|shared] exch b32|b64
      atom [global|shared] cas b16|b32|b64
      atom|red [global] add v2|v4 f32
      atom|red [global] add|min|max noftz v2|v4|v8 f16|bf16
      atom|red [global] add|min|max noftz v2|v4 f16x2|bf16x2""";

  /** One operation of each line of the table, to try the modifiers that change no value. */
  private static final List<String> REPRESENTATIVES =
      List.of(
          "xor b32",
          "add u32",
          "max s32",
          "inc u32",
          "add noftz f16x2",
          "exch b32",
          "cas b32",
          "add v2 f32",
          "max noftz v2 f16",
          "add noftz v2 bf16x2");

  static final List<Job> ALL = build();

  private MemoryJobs() {}

  private static List<Job> build() {
    return Stream.of(
            Probe.family(ACCESSES, MemoryJobs::access),
            Probe.opcodes(ATOMICS).map(text -> atomic(text, "global")),
            Stream.of(atomicOnGenericShared("f32"), atomicOnGenericShared("f64")),
            REPRESENTATIVES.stream().flatMap(MemoryJobs::modifiedAtomics),
            Probe.family("mov b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64", MemoryJobs::move),
            Probe.family(
                "cvta [to] global|shared|shared::cta|shared::cluster|local u64",
                MemoryJobs::convert),
            Probe.family(
                "isspacep global|shared|shared::cta|shared::cluster|local|const|param|param::entry",
                _ -> spaces()),
            Probe.family(
                """
                prefetch [global] L1|L2
                prefetch global L2::evict_last|L2::evict_normal
                prefetchu L1""",
                _ -> "OP [%from];\nst.global.b32 [%to], %a;"),
            hints())
        .flatMap(jobs -> jobs)
        .toList();
  }

  private static Stream<Job> hints() {
    String load = "ld.global.L2::cache_hint.b32 %a, [%from+4], %w0;\nst.global.b32 [%to], %a;";
    String priorities =
        " L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged [L2::evict_first|L2::evict_unchanged] b64";
    return Stream.of(
            Probe.family("createpolicy fractional" + priorities, _ -> "OP %w0, 0.5;\n" + load),
            Probe.family(
                "createpolicy range [global]" + priorities,
                _ -> "OP %w0, [%in], 256, 512;\n" + load),
            Probe.family(
                "applypriority [global] L2::evict_normal",
                _ -> "OP [%in], 128;\nst.global.b32 [%to], %a;"),
            Probe.family(
                "prefetch local L1|L2",
                opcode ->
                    fillCell(opcode, "local")
                        + "OP [%address];\n"
                        + Probe.copy("local", "%cell", "global", "%to")))
        .flatMap(jobs -> jobs);
  }

  private static Stream<Job> modifiedAtomics(String operation) {
    String spaces = operation.contains("v2") ? "" : "|shared::cta|shared::cluster";
    String hint = operation.startsWith("cas") ? "" : "|L2::cache_hint";
    String modifiers = "relaxed|acquire|release|acq_rel|cta|cluster|gpu|sys" + spaces + hint;
    return Probe.family(
        "atom " + modifiers + " " + operation, opcode -> atomic(opcode, space(opcode, "global")));
  }

  private static String space(Opcode opcode, String generic) {
    String space = opcode.choice("global", "shared", "shared::cta", "shared::cluster", "local");
    return space.isEmpty() ? generic : space;
  }

  /** Puts the first operand in a cell of {@code space}, and points {@code %address} at it. */
  private static String fillCell(Opcode opcode, String space) {
    String cell =
        switch (space) {
          case "global" -> "add.u64 %cell, %to, 16;\n";
          case "local" -> ".local .align 16 .b8 own[16];\nmov.u64 %cell, own;\n";
          default -> "";
        };
    String policy = "createpolicy.fractional.L2::evict_last.b64 %w3, 1.0;\n";
    return cell
        + Probe.copy("global", "%from", space, "%cell")
        + (opcode.has(space) ? "mov.u64" : "cvta." + space + ".u64")
        + " %address, %cell;\n"
        + (opcode.has("L2::cache_hint") ? policy : "");
  }

  private static String access(Opcode opcode) {
    String type = type(opcode);
    int bits = Operands.bits(type);
    int bytes = count(opcode) * bits / 8;
    // Integers go to and come from wider registers.
    int wide = Operands.isFloat(type) || bits > 32 ? bits : Math.max(2 * bits, 32 / count(opcode));
    String hint = opcode.has("L2::cache_hint") ? ", %w3;\n" : ";\n";
    String list = vector("%x", count(opcode));
    String declare = ".reg .b%d %%x<4>;\n".formatted(wide);
    String store = each(opcode, "st.global.b%d [%%to+%d], %%x%d;\n", wide, 0);
    if (opcode.has("nc") || opcode.mnemonic().equals("ldu")) {
      return declare
          + "OP "
          + list
          + (opcode.has("nc") ? ", [%from]" : ", [%in+7680]")
          + hint
          + store;
    }
    // Generic accesses take turns among the spaces.
    List<String> spaces = List.of("global", "shared", "local");
    String space =
        space(
            opcode,
            opcode.modifiers().size() > 1 && !opcode.has("v2")
                ? "global"
                : spaces.get(bits / 16 % 3));
    String address = "[%%address+%d]".formatted(16 - bytes);
    if (opcode.mnemonic().equals("ld")) {
      return declare + fillCell(opcode, space) + "OP " + list + ", " + address + hint + store;
    }
    return declare
        + each(opcode, "ld.global.b%1$d %%x%3$d, [%%from+%2$d];\n", wide, 16)
        + fillCell(opcode, space)
        + ("OP " + address + ", " + list + hint)
        + Probe.copy(space, "%cell", "global", "%to");
  }

  private static Job atomic(String text, String generic) {
    Opcode opcode = Opcode.parse(text);

    return Probe.job(
        text, type(opcode), count(opcode) == 1 ? 16 : 2, atomic(opcode, space(opcode, generic)));
  }

  /** Float atomics treat subnormals and NaNs by where the address points, not by the opcode. */
  private static Job atomicOnGenericShared(String type) {
    return atomic("atom.relaxed.cta.add." + type, "shared");
  }

  private static String atomic(Opcode opcode, String space) {
    int bits = Operands.bits(type(opcode));
    boolean returns = opcode.mnemonic().equals("atom");
    // Odd threads compare with the value that is there.
    String compare =
        "and.b32 %r0, %thread, 1;\nmad.wide.s32 %w2, %r0, -32, %from;\n"
            + "ld.global.b%d %%x1, [%%w2+32];\n".formatted(bits);
    return ".reg .b%d %%x<8>, %%y<8>;\n".formatted(bits)
        + each(opcode, "ld.global.b%1$d %%x%3$d, [%%from+%2$d];\n", bits, 16)
        + (opcode.has("cas") ? compare : "")
        + fillCell(opcode, space)
        + ("OP " + (returns ? vector("%y", count(opcode)) + ", " : "") + "[%address], ")
        + (opcode.has("cas") ? "%x1, " : "")
        + vector("%x", count(opcode))
        + (opcode.has("L2::cache_hint") ? ", %w3;\n" : ";\n")
        + (returns ? each(opcode, "st.global.b%d [%%to+%d], %%y%d;\n", bits, 0) : "")
        + Probe.copy(space, "%cell", "global", "%to+16");
  }

  private static String move(Opcode opcode) {
    String type = type(opcode);
    String constant = type.equals("f32") ? "0fbfc00001" : type.equals("f64") ? "-2.5e-3" : "-77";
    return """
        .reg .b%1$d %%x<3>;
        ld.global.b%1$d %%x0, [%%from];
        OP %%x1, %%x0;
        OP %%x2, %2$s;
        st.global.v2.b%1$d [%%to], {%%x1, %%x2};
        """
        .formatted(Operands.bits(type), constant);
  }

  /** Addresses themselves differ from the hardware's, so this reads through them. */
  private static String convert(Opcode opcode) {
    String space = space(opcode, "");
    String load =
        opcode.has("to")
            ? "cvta.%1$s.u64 %%w2, %%cell;\nOP %%w2, %%w2;\nld.%1$s.b32".formatted(space)
            : "OP %w2, %cell;\nld.b32";
    return fillCell(opcode, space) + load + " %r0, [%w2+4];\nst.global.b32 [%to], %r0;";
  }

  private static String spaces() {
    return """
        .local .b32 own;
        cvta.local.u64 %w0, own;
        cvta.shared.u64 %w1, %cell;
        cvta.global.u64 %w2, %from;
        setp.lt.u32 %p, %lane, 10;
        selp.b64 %w1, %w0, %w1, %p;
        setp.lt.u32 %p, %lane, 20;
        selp.b64 %w2, %w1, %w2, %p;
        OP %q, %w2;
        selp.b32 %r0, 1, 2, %q;
        st.global.b32 [%to], %r0;
        """;
  }

  private static String type(Opcode opcode) {
    return opcode.modifiers().getLast();
  }

  private static int count(Opcode opcode) {
    return opcode.has("v8") ? 8 : opcode.has("v4") ? 4 : opcode.has("v2") ? 2 : 1;
  }

  /** Fills in {@code format} with the width, the offset and the number of each element. */
  private static String each(Opcode opcode, String format, int bits, int offset) {
    return IntStream.range(0, count(opcode))
        .mapToObj(i -> format.formatted(bits, offset + i * bits / 8, i))
        .collect(Collectors.joining());
  }

  private static String vector(String prefix, int count) {
    return count == 1 ? prefix + 0 : MatrixJobs.vector(prefix, 0, count);
  }
}
