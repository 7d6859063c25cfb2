package assay.simulator.internal.time;

import assay.ptx.Operand;
import assay.ptx.Statement;
import assay.ptx.Symbol;
import assay.reference.device.KernelInfo.Category;
import java.util.List;
import java.util.Map;

/** A PTX instruction as the time model sees it. Registers are numbered across the program. */
final class Instruction {
  /** What an instruction means for the order of the others. */
  enum Role {
    COMPUTE,
    LOAD,
    STORE,
    /** A {@code cp.async}. */
    COPY,
    COMMIT,
    AWAIT_COPIES,
    /** A {@code griddepcontrol.wait}. */
    AWAIT_KERNEL,
    /** Waits until the warp's stores have reached L2. */
    FENCE,
    /** Only keeps accesses from moving past it. */
    ORDER,
    BARRIER,
    JUMP
  }

  final Statement statement;
  final Role role;
  final int[] reads;
  final int[] writes;

  /** Whether it accesses global memory, or may. */
  final boolean global;

  /** Whether a load goes past L1. */
  final boolean uncached;

  /** Whether an operand is a special register, such as {@code %tid.x}. */
  final boolean readsSpecial;

  Cost cost;

  /** Where a {@code bra} goes; -1 for any other instruction. */
  int target = -1;

  /** A branch around so little that ptxas guards those instructions instead. */
  boolean predicated;

  /** How many trips ptxas puts into one, if this is the branch that closes a loop. */
  int unrolled = 1;

  /** The passes beyond the first that it took in the sample, on average. */
  double replays;

  /** Whether a real branch leads here. */
  boolean joins;

  Instruction(Statement statement, Category category, Map<Symbol.Register, Integer> numbers) {
    this.statement = statement;
    String opcode = statement.opcode();
    cost = Cost.of(statement, category);
    role = role(opcode, category);
    global =
        (role == Role.LOAD || role == Role.STORE || role == Role.COPY)
            && (opcode.contains(".global")
                || !opcode.matches(".*(\\.shared|\\.local|\\.const|matrix).*"));
    uncached = global && opcode.matches("atom.*|.*\\.(cg|cv|volatile|relaxed|acquire)\\b.*");
    List<Operand> sources = statement.sources();
    reads = registers(sources, numbers);
    writes = registers(statement.results(), numbers);
    readsSpecial =
        sources.stream()
            .anyMatch(
                o -> o instanceof Operand.Name name && statement.scope().find(name.name()) == null);
  }

  boolean isFree() {
    return cost.issues() == 0;
  }

  /** The groups of copies that may still be under way after this wait. */
  int groupsLeft() {
    return statement.opcode().contains("wait_group")
            && statement.operands().getFirst() instanceof Operand.Int count
        ? (int) count.value()
        : 0;
  }

  private static Role role(String opcode, Category category) {
    if (opcode.startsWith("cp.")) {
      return opcode.contains("commit")
          ? Role.COMMIT
          : opcode.contains("wait")
              ? Role.AWAIT_COPIES
              : opcode.contains(".global") ? Role.COPY : Role.ORDER;
    }
    return switch (category) {
      case CONTROL -> Role.JUMP;
      case SYNCHRONIZE -> synchronization(opcode);
      default ->
          opcode.matches("(ldu?|atom|ldmatrix|wmma\\.load)\\.(?!param).*")
              ? Role.LOAD
              : opcode.matches("(st|red|stmatrix|wmma\\.store)\\.(?!param).*")
                  ? Role.STORE
                  : Role.COMPUTE;
    };
  }

  private static Role synchronization(String opcode) {
    if (opcode.matches("bar(rier)?(\\.cta)?\\.(sync|red).*")) {
      return Role.BARRIER;
    }
    if (opcode.matches("mbarrier.*_wait.*")) {
      return Role.AWAIT_COPIES;
    }
    if (opcode.matches("(fence|membar).*\\.(gl|gpu|sys).*")) {
      return Role.FENCE;
    }
    return opcode.equals("griddepcontrol.wait") ? Role.AWAIT_KERNEL : Role.ORDER;
  }

  private int[] registers(List<Operand> operands, Map<Symbol.Register, Integer> numbers) {
    return statement.symbols(operands).stream()
        .filter(Symbol.Register.class::isInstance)
        .mapToInt(symbol -> numbers.computeIfAbsent((Symbol.Register) symbol, _ -> numbers.size()))
        .toArray();
  }
}
