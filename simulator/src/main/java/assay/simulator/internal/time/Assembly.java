package assay.simulator.internal.time;

import assay.ptx.Operand;
import assay.ptx.Statement;
import assay.ptx.Symbol;
import assay.simulator.internal.engine.Program;
import assay.simulator.internal.time.Instruction.Role;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A guess at what ptxas does to a program: what it folds, fuses, guards and unrolls. */
final class Assembly {
  /** The most instructions that are guarded rather than branched around. */
  private static final int MOST_PREDICATED = 7;

  private static final int MOST_UNROLLED = 50;
  private static final int UNROLLING = 4;
  private static final Set<String> LOGIC = Set.of("and", "or", "xor", "not");
  private static final Set<String> SUMS = Set.of("add", "sub");

  final List<Instruction> instructions = new ArrayList<>();

  /** The 32-bit registers that each PTX register takes; 0 for a predicate or a constant. */
  final int[] words;

  /** The registers that a load from global memory writes. */
  final BitSet loaded = new BitSet();

  private final int[] writers;
  private final int[] readers;
  private final int[] lastWriter;
  private final BitSet constant = new BitSet();

  Assembly(Program program) {
    Map<Symbol.Register, Integer> numbers = new HashMap<>();
    var rolled = new BitSet();
    for (Symbol.Function function : program.functions()) {
      int start = instructions.size();
      function.rolled.stream().forEach(at -> rolled.set(start + at));
      for (Statement statement : function.body) {
        var category = program.info().instructions().get(instructions.size()).category();
        var instruction = new Instruction(statement, category, numbers);
        if (statement.mnemonic().equals("bra")
            && statement.operands().getFirst() instanceof Operand.Name name
            && statement.scope().find(name.name()) instanceof Symbol.Label label) {
          instruction.target = start + label.statement;
        }
        instructions.add(instruction);
      }
    }
    words = new int[numbers.size()];
    numbers.forEach(
        (register, n) ->
            words[n] = register.bits == 1 ? 0 : Math.ceilDiv(register.bits, Integer.SIZE));
    writers = new int[words.length];
    readers = new int[words.length];
    lastWriter = new int[words.length];
    countUses();
    instructions.forEach(this::fold);
    fuse();
    classifyBranches(rolled);
  }

  private void countUses() {
    for (int i = 0; i < instructions.size(); i++) {
      Instruction instruction = instructions.get(i);
      for (int register : instruction.writes) {
        writers[register]++;
        lastWriter[register] = i;
        loaded.set(register, loaded.get(register) || instruction.global);
      }
      for (int register : instruction.reads) {
        readers[register]++;
      }
    }
  }

  /** Constants and parameters are operands, and what nothing reads is dropped. */
  private void fold(Instruction instruction) {
    if (instruction.role != Role.COMPUTE || instruction.writes.length == 0) {
      return;
    }
    if (Arrays.stream(instruction.writes).allMatch(register -> readers[register] == 0)) {
      instruction.cost = Cost.FREE;
    } else if (!instruction.readsSpecial
        && Arrays.stream(instruction.reads).allMatch(constant::get)
        && Arrays.stream(instruction.writes).allMatch(register -> writers[register] == 1)
        && instruction.cost.issues() <= 2) {
      boolean isParameter = instruction.statement.mnemonic().equals("ld");
      instruction.cost = isParameter ? Cost.PARAMETER : Cost.FREE;
      for (int register : instruction.writes) {
        constant.set(register);
        words[register] = 0;
      }
    } else if (instruction.isFree()
        && (instruction.readsSpecial || instruction.reads.length == 0)) {
      instruction.cost = Cost.MOVE;
    }
  }

  /** An instruction disappears into its only reader, if the machine has one that does both. */
  private void fuse() {
    var fused = new BitSet();
    for (int i = 0; i < instructions.size(); i++) {
      Instruction reader = instructions.get(i);
      for (int register : reader.reads) {
        int at = lastWriter[register];
        Instruction writer = instructions.get(at);
        if (writers[register] == 1
            && readers[register] == 1
            && !fused.get(i)
            && !fused.get(at)
            && !writer.isFree()
            && !reader.isFree()
            && fuses(writer.statement, reader.statement)) {
          if (writer.statement.mnemonic().equals("mul")) {
            reader.cost = writer.cost;
          }
          writer.cost = Cost.FREE;
          fused.set(i);
        }
      }
    }
  }

  private static boolean fuses(Statement first, Statement second) {
    String one = first.mnemonic();
    if (LOGIC.contains(second.mnemonic())) {
      return LOGIC.contains(one) || one.equals("setp");
    }
    if (!SUMS.contains(second.mnemonic())) {
      return false;
    }
    if (second.opcode().contains("f")) {
      return one.equals("mul") && !first.opcode().contains(".r") && !second.opcode().contains(".r");
    }
    return SUMS.contains(one)
        || one.equals("mul")
        || (one.equals("shl") && first.operands().getLast() instanceof Operand.Int);
  }

  private void classifyBranches(BitSet rolled) {
    for (int i = instructions.size() - 1; i >= 0; i--) {
      Instruction branch = instructions.get(i);
      int target = branch.target;
      if (target < 0 || target >= instructions.size()) {
        continue;
      }
      if (target > i) {
        branch.predicated = isStraight(i + 1, target, MOST_PREDICATED);
      } else if (!rolled.get(target) && isStraight(target, i, MOST_UNROLLED) && counts(target, i)) {
        branch.unrolled = UNROLLING;
      }
      if (branch.predicated) {
        branch.cost = Cost.FREE;
      } else {
        instructions.get(target).joins = true;
      }
    }
  }

  private boolean isStraight(int from, int to, int mostIssues) {
    double issues = 0;
    for (int i = from; i < to && issues <= mostIssues; i++) {
      Instruction instruction = instructions.get(i);
      if (instruction.role == Role.BARRIER
          || (instruction.role == Role.JUMP && !instruction.predicated)) {
        return false;
      }
      issues += instruction.predicated ? 1 : instruction.cost.issues();
    }
    return issues <= mostIssues;
  }

  /** Whether a loop with loads ends on a counter that changes by a literal. */
  private boolean counts(int head, int branch) {
    List<Instruction> body = instructions.subList(head, branch);
    return body.stream().anyMatch(instruction -> instruction.global)
        && writersIn(body, instructions.get(branch))
            .flatMap(test -> writersIn(body, test))
            .map(step -> step.statement)
            .anyMatch(
                step ->
                    SUMS.contains(step.mnemonic())
                        && step.operands().getLast() instanceof Operand.Int);
  }

  private static Stream<Instruction> writersIn(List<Instruction> body, Instruction reader) {
    return body.stream()
        .filter(
            writer ->
                IntStream.of(writer.writes)
                    .anyMatch(w -> IntStream.of(reader.reads).anyMatch(r -> r == w)));
  }
}
