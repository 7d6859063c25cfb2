package assay.simulator.internal.ops;

import java.util.List;

/** Which {@code .target} an instruction needs. No driver loads a module that declares less. */
final class Targets {
  static final int HOPPER = 90;

  private static final int ADA = 89;
  private static final int AMPERE_CONSUMER = 86;
  private static final int AMPERE = 80;

  private final List<String> words;

  private Targets(String opcode) {
    words = List.of(opcode.split("\\."));
  }

  /** The least target for {@code opcode}, or 0 if sm_75 has it. */
  static int least(String opcode) {
    var targets = new Targets(opcode);
    if (targets.needsHopper()) {
      return HOPPER;
    }
    if (targets.has("e4m3", "e5m2", "e4m3x2", "e5m2x2")) {
      return ADA;
    }
    return targets.has("xorsign") ? AMPERE_CONSUMER : targets.needsAmpere() ? AMPERE : 0;
  }

  /** Whether only {@code sm_90a} has it. */
  static boolean isSpecific(String opcode) {
    return opcode.startsWith("wgmma.") || opcode.startsWith("tensormap.replace");
  }

  private boolean needsHopper() {
    boolean brain = has("bf16", "bf16x2");
    return has("cluster", "shared::cluster", "s16x2", "u16x2")
        || switch (words.getFirst()) {
          case "elect",
              "stmatrix",
              "griddepcontrol",
              "setmaxnreg",
              "wgmma",
              "tensormap",
              "mapa",
              "getctarank" ->
              true;
          case "st", "prefetch" -> has("async", "tensormap");
          case "add", "sub", "mul", "set", "setp", "ex2", "tanh" -> brain;
          case "atom", "red" -> brain || has("v2", "v4", "v8");
          case "min", "max" -> has("relu");
          case "cp" -> has("bulk");
          case "fence", "membar" -> has("async", "tensormap::generic");
          case "mbarrier" -> has("expect_tx", "complete_tx", "try_wait");
          case "mma" -> has("f64") && !has("m8n8k4");
          case "cvt" ->
              (has("tf32") && !has("rna"))
                  || (brain && (!has("f32") || (has("ftz") && words.getLast().equals("bf16"))));
          default -> false;
        };
  }

  private boolean needsAmpere() {
    return has("bf16", "bf16x2", "tf32", "NaN", "relu", "L2::cache_hint", "L2::256B")
        || switch (words.getFirst()) {
          case "cp", "mbarrier", "redux", "createpolicy", "applypriority" -> true;
          case "prefetch" -> has("L2::evict_last", "L2::evict_normal");
          case "min", "max" -> has("f16", "f16x2");
          case "cvt" -> has("f16x2");
          case "wmma" -> has("f64", "and", "m16n16k8");
          case "mma" ->
              has(
                  "f64",
                  "and",
                  "sp",
                  "sp::ordered_metadata",
                  "m16n8k16",
                  "m16n8k32",
                  "m16n8k64",
                  "m16n8k128",
                  "m16n8k256");
          default -> false;
        };
  }

  private boolean has(String... any) {
    for (String word : any) {
      if (words.contains(word)) {
        return true;
      }
    }
    return false;
  }
}
