package assay.simulator.internal.time;

import assay.reference.device.KernelInfo.Category;
import assay.simulator.internal.ptx.Operand;
import assay.simulator.internal.ptx.Statement;
import assay.simulator.internal.ptx.Symbol;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A PTX instruction as the time model sees it. Registers are numbered across the program. */
final class Instruction {
  private static final Set<String> WITHOUT_RESULT =
      Set.of("bra", "brx", "call", "bar", "barrier", "nanosleep", "setmaxnreg");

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
    List<Operand> operands = statement.operands();
    boolean hasResult =
        !operands.isEmpty()
            && !(operands.getFirst() instanceof Operand.Address)
            && (!WITHOUT_RESULT.contains(statement.mnemonic()) || opcode.contains(".red"));
    var sources = new ArrayList<>(operands.subList(hasResult ? 1 : 0, operands.size()));
    if (statement.guard() != null) {
      sources.add(statement.guard());
    }
    reads = registers(sources, numbers);
    writes = registers(hasResult ? operands.subList(0, 1) : List.of(), numbers);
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
    var found = new ArrayList<Symbol.Register>();
    operands.forEach(operand -> collect(operand, found));
    return found.stream().mapToInt(r -> numbers.computeIfAbsent(r, _ -> numbers.size())).toArray();
  }

  private void collect(Operand operand, List<Symbol.Register> into) {
    switch (operand) {
      case Operand.Name name -> collect(name.name(), into);
      case Operand.Address address -> collect(address.base(), into);
      case Operand.Vector vector -> vector.elements().forEach(part -> collect(part, into));
      case Operand.Group group -> group.elements().forEach(part -> collect(part, into));
      case Operand.Pair pair -> List.of(pair.first(), pair.second()).forEach(p -> collect(p, into));
      case Operand.Int _, Operand.Real _, Operand.Element _ -> {}
    }
  }

  private void collect(@Nullable String name, List<Symbol.Register> into) {
    switch (name == null ? null : statement.scope().find(name)) {
      case Symbol.Register register -> into.add(register);
      case Symbol.VectorRegister vector -> into.addAll(vector.elements);
      case null, default -> {}
    }
  }
}
