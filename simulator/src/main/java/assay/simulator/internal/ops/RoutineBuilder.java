package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Statement;
import assay.ptx.Symbol;
import assay.reference.CannotCheckException;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Routine;
import assay.simulator.internal.engine.Segment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decodes one function, and cuts it into segments. */
final class RoutineBuilder {
  final Linker linker;
  final Symbol.Function function;
  final Slots slots;
  final Uses uses;
  private @Nullable Polling polling;

  RoutineBuilder(Linker linker, Symbol.Function function) {
    this.linker = linker;
    this.function = function;
    slots = new Slots(linker, function);
    uses = new Uses(function.body);
  }

  void build(Routine routine) {
    if (!function.entry) {
      routine.parameters = ports(function.parameters);
      routine.results = ports(function.results);
    }
    int start = linker.instructions.size();
    var steps = new ArrayList<Step>();
    var matrices = new MatrixRegisters(linker.module.syntax, function.body, uses);
    slots.share(Lifetimes.assign(function.body, matrices.watched));
    for (Statement statement : function.body) {
      if (statement.scope() == function.scope) {
        slots.releaseScoped();
      }
      var in = new Operands(this, statement, linker.instructions.size());
      Step step = matrices.watch(in, Instructions.decode(in));
      steps.add(step);

      linker.instructions.add(
          new KernelInfo.Instruction(
              linker.module.syntax.lineOf(statement),
              statement.opcode(),
              step.category(),
              statement.guard() != null,
              drawsTicket(statement)));
    }
    int stackBytes = slots.finish();
    routine.define(slots.all, segments(steps, start), stackBytes);
  }

  Polling polling() {
    if (polling == null) {
      polling = new Polling(function.body, uses);
    }
    return polling;
  }

  /** The port for a {@code .param} variable or a register; null for any other symbol. */
  Routine.@Nullable Port port(@Nullable Symbol symbol) {
    if (symbol instanceof Symbol.Register register && register.bits <= Long.SIZE) {
      return new Routine.Port(
          slots.register(register), false, Math.ceilDiv(register.bits, Byte.SIZE));
    }
    if (symbol instanceof Symbol.Variable variable
        && variable.space == Space.PARAM
        && slots.isOnStack(variable)) {
      return new Routine.Port(slots.address(variable, 0, Long.SIZE), true, (int) variable.bytes);
    }
    return null;
  }

  private List<Routine.Port> ports(List<Symbol> symbols) {
    var ports = new ArrayList<Routine.Port>();
    for (Symbol symbol : symbols) {
      Routine.Port port = port(symbol);
      if (port == null) {
        throw new CannotCheckException(
            linker.place(function)
                + "the simulator does not support vector registers as parameters");
      }
      ports.add(port);
    }
    return ports;
  }

  private Segment segments(List<Step> steps, int firstInstruction) {
    int count = steps.size();
    var starts = new BitSet();
    starts.set(0);
    starts.set(count);
    for (int i = 0; i < count; i++) {
      if (steps.get(i).control() != null) {
        starts.set(i + 1);
      }
      for (int target : steps.get(i).targets()) {
        starts.set(target);
      }
    }
    var segments = new Segment[count + 1];
    var end = new Op.Site(firstInstruction + count, Op.Site.UNGUARDED, false);
    segments[count] = new Segment(List.of(), ControlFlow.returning(end), end.instruction(), 0);
    for (int from = 0; from < count; from = starts.nextSetBit(from + 1)) {
      int to = starts.nextSetBit(from + 1);
      var ops = new ArrayList<Op>();
      for (Step step : steps.subList(from, to)) {
        ops.addAll(step.ops());
      }
      segments[from] =
          new Segment(ops, steps.get(to - 1).control(), firstInstruction + from, to - from);
    }
    for (int from = 0; from < count; from = starts.nextSetBit(from + 1)) {
      int to = starts.nextSetBit(from + 1);
      Step last = steps.get(to - 1);
      if (last.continues() || function.body.get(to - 1).guard() != null) {
        segments[from].next = segments[to];
      }
      var targets = new ArrayList<Segment>();
      for (int target : last.targets()) {
        targets.add(segments[target]);
      }
      segments[from].targets = targets;
    }
    return segments[0];
  }

  private boolean drawsTicket(Statement statement) {
    return statement.mnemonic().equals("atom")
        && statement.opcode().matches(".*\\.(add|inc|dec)\\b.*\\.[su](32|64)")
        && uses.isUsed(statement);
  }
}
