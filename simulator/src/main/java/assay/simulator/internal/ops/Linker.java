package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.ptx.Symbol;
import assay.reference.BadInputException;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.Program;
import assay.simulator.internal.engine.Routine;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.SharedLayout;
import assay.simulator.internal.stencil.Stencils;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Decodes one kernel and the functions that it can reach, and lays out their variables. */
final class Linker {
  private static final int MOST_PARAMETER_BYTES = 32_764;
  private static final int MOST_STATIC_SHARED = 48 * 1024;

  final LoadedModule module;
  final SharedLayout shared;
  final List<KernelInfo.Instruction> instructions = new ArrayList<>();
  final Set<String> opcodes = new HashSet<>();
  final Set<Long> literals = new TreeSet<>();

  /** What an indirect call can reach, by address. */
  final Map<Long, Routine> callable = new HashMap<>();

  private final Symbol.Function entry;
  private final List<Symbol.Function> functions = new ArrayList<>();
  private final List<Routine> routines = new ArrayList<>();
  private final Map<Symbol, Integer> parameterOffsets = new LinkedHashMap<>();

  private boolean callsIndirectly;

  /** Set by each instruction that may go through a {@link SpanPort}. */
  boolean usesSpans;

  Linker(LoadedModule module, Symbol.Function entry) {
    this.module = module;
    this.entry = entry;
    shared = SharedVariables.layOut(module.syntax, entry);
  }

  Program link() {
    List<Integer> parameterBytes = layOutParameters();
    routineOf(entry);
    for (int i = 0; i < functions.size(); i++) {
      new RoutineBuilder(this, functions.get(i)).build(routines.get(i));
      if (callsIndirectly && i == functions.size() - 1) {
        for (Symbol.Function function : module.addressedFunctions) {
          addressOf(function);
        }
      }
    }
    return new Program(
        module.architecture,
        functions,
        new KernelInfo(
            parameterBytes, shared.staticBytes(), new ArrayList<>(literals), instructions),
        routines,
        new ArrayList<>(parameterOffsets.values()),
        shared,
        module.syntax.specific()
            ? module.architecture.limits().maxSharedBytes()
            : MOST_STATIC_SHARED,
        module.constants,
        opcodes.contains("griddepcontrol.wait"),
        opcodes.contains("activemask.b32"),
        usesSpans,
        new Stencils(instructions.size()));
  }

  String place(Symbol.Function function) {
    return module.syntax.name() + ":" + function.line + ": ";
  }

  Routine routineOf(Symbol.Function function) {
    int index = functions.indexOf(function);
    if (index >= 0) {
      return routines.get(index);
    }
    function.complete();
    functions.add(function);
    routines.add(new Routine(routines.size()));
    return routines.getLast();
  }

  void noteIndirectCall() {
    callsIndirectly = true;
  }

  long addressOf(Symbol.Function function) {
    long address = module.addressOf(function);
    if (function.defined && !function.entry) {
      callable.put(address, routineOf(function));
    }
    return address;
  }

  /** The offset of one of the kernel's own parameters, or null for any other variable. */
  @Nullable Integer parameterOffset(Symbol symbol) {
    return parameterOffsets.get(symbol);
  }

  /** The address of a variable that is not on the stack. */
  long addressOf(Symbol.Variable variable) {
    Integer offset = parameterOffset(variable);
    if (offset != null) {
      return Addresses.KERNEL_PARAMETERS + offset;
    }
    if (variable.space != Space.SHARED) {
      return module.addressOf(variable);
    }
    return variable.external ? shared.dynamic(variable) : shared.add(variable, false);
  }

  private List<Integer> layOutParameters() {
    var sizes = new ArrayList<Integer>();
    long end = 0;
    for (Symbol symbol : entry.parameters) {
      if (!(symbol instanceof Symbol.Variable parameter)) {
        throw new BadInputException(place(entry) + "a kernel's parameters must be in .param space");
      }
      long offset = Math.ceilDiv(end, parameter.alignment) * parameter.alignment;
      end = offset + parameter.bytes;
      if (end > MOST_PARAMETER_BYTES) {
        throw new BadInputException(
            place(entry) + "the parameters take more than " + MOST_PARAMETER_BYTES + " bytes");
      }
      parameterOffsets.put(parameter, (int) offset);
      sizes.add((int) parameter.bytes);
    }
    return sizes;
  }
}
