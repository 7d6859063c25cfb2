package assay.simulator.internal.ops;

import assay.simulator.internal.alu.Syntax;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** The table of the instructions that are neither lane functions nor matrix operations. */
public final class Instructions {
  private Instructions() {}

  /** Every syntax that is decoded here, under the titles of the manual's sections. */
  public static SequencedMap<String, List<Syntax>> table() {
    SequencedMap<String, List<Syntax>> table = new LinkedHashMap<>();
    table.put("Moves and addresses", Syntax.parseAll(Moving.SYNTAX));
    table.put("Loads and stores", Syntax.parseAll(LoadsAndStores.SYNTAX));
    table.put("Atomics", Syntax.parseAll(Atomics.SYNTAX));
    table.put("Asynchronous copies", Syntax.parseAll(AsyncCopies.SYNTAX));
    table.put("Bulk and tensor copies", Syntax.parseAll(BulkCopies.SYNTAX + TensorMaps.SYNTAX));
    table.put("Clusters", Syntax.parseAll(Clusters.SYNTAX));
    table.put("Warpgroup matrices", Syntax.parseAll(WarpgroupMatrices.SYNTAX));
    table.put("Memory barrier objects", Syntax.parseAll(Mbarriers.SYNTAX));
    table.put("Warp exchanges", Syntax.parseAll(Exchanges.SYNTAX));
    table.put("Barriers and fences", Syntax.parseAll(Synchronization.SYNTAX));
    table.put("Control flow", Syntax.parseAll(ControlFlow.SYNTAX));
    return table;
  }

  static Step decode(Operands in) {
    Step step =
        switch (in.opcode.mnemonic()) {
          case "mov", "cvta", "isspacep" -> in.matches(Moving.SYNTAX) ? Moving.decode(in) : null;
          case "ld", "ldu", "st", "prefetch", "prefetchu", "createpolicy", "applypriority" ->
              in.matches(LoadsAndStores.SYNTAX) ? LoadsAndStores.decode(in) : ofClusters(in);
          case "atom", "red" -> in.matches(Atomics.SYNTAX) ? Atomics.decode(in) : ofClusters(in);
          case "cp" ->
              in.matches(AsyncCopies.SYNTAX)
                  ? AsyncCopies.decode(in)
                  : in.matches(BulkCopies.SYNTAX) ? BulkCopies.decode(in) : null;
          case "tensormap" -> in.matches(TensorMaps.SYNTAX) ? TensorMaps.decode(in) : null;
          case "mapa", "getctarank" -> ofClusters(in);
          case "wgmma" -> WarpgroupMatrices.decode(in);
          case "mbarrier" -> in.matches(Mbarriers.SYNTAX) ? Mbarriers.decode(in) : null;
          case "shfl", "vote", "match", "redux", "activemask", "elect" ->
              in.matches(Exchanges.SYNTAX) ? Exchanges.decode(in) : null;
          case "bar", "barrier", "fence", "membar", "griddepcontrol", "nanosleep", "setmaxnreg" ->
              in.matches(Synchronization.SYNTAX) ? Synchronization.decode(in) : ofClusters(in);
          case "bra", "brx", "call", "ret", "exit", "trap", "brkpt", "pmevent" ->
              in.matches(ControlFlow.SYNTAX) ? ControlFlow.decode(in) : null;
          case "mma", "wmma", "ldmatrix", "stmatrix", "movmatrix" -> Matrices.decode(in);
          default -> Arithmetic.decode(in);
        };
    if (step == null) {
      throw in.unsupported("the instruction " + in.statement.opcode());
    }
    if (in.routine.linker.opcodes.add(in.statement.opcode())) {
      checkSupported(in);
    }
    return step;
  }

  private static void checkSupported(Operands in) {
    checkTarget(in);
    if (!in.routine.linker.shared.packed && SharedVariables.needsPacking(in.statement.opcode())) {
      throw in.unsupported(
          in.statement.opcode() + " in a function that only a table of pointers reaches");
    }
    in.routine.linker.usesSpans |= usesSpans(in);
  }

  private static boolean usesSpans(Operands in) {
    return in.is("wgmma")
        || in.is("tensormap")
        || in.has("bulk")
        || (in.has("async") && !in.is("cp"));
  }

  private static @Nullable Step ofClusters(Operands in) {
    return in.matches(Clusters.SYNTAX) ? Clusters.decode(in) : null;
  }

  private static void checkTarget(Operands in) {
    int declared = in.routine.linker.module.syntax.target();
    int least = declared >= Targets.HOPPER ? 0 : Targets.least(in.statement.opcode());
    if (least > declared) {
      throw in.error("needs .target sm_" + least + " or later, but the module has sm_" + declared);
    }
    if (Targets.isSpecific(in.statement.opcode()) && !in.routine.linker.module.syntax.specific()) {
      throw in.error("needs .target sm_90a, but the module has sm_" + declared);
    }
  }
}
