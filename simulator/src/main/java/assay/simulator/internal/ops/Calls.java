package assay.simulator.internal.ops;

import assay.ptx.Operand;
import assay.ptx.Symbol;
import assay.ptx.Type;
import assay.reference.device.Finding;
import assay.reference.device.KernelInfo;
import assay.simulator.internal.engine.Control;
import assay.simulator.internal.engine.Frame;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Routine;
import assay.simulator.internal.engine.Segment;
import assay.simulator.internal.engine.Stop;
import assay.simulator.internal.engine.Warp;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code call}: direct, through a pointer, or into the runtime for printf and assert. */
final class Calls extends Control {
  private final List<Routine.Port> arguments;
  private final List<Routine.Port> results;
  private final int address;
  private final Map<Long, Routine> callable;

  private Calls(
      Op.Site site,
      List<Routine.Port> arguments,
      List<Routine.Port> results,
      int address,
      Map<Long, Routine> callable) {
    super(site);
    this.arguments = arguments;
    this.results = results;
    this.address = address;
    this.callable = callable;
  }

  static Step decode(Operands in) {
    in.expectCount(1, 4);
    int at = in.get(0) instanceof Operand.Group ? 1 : 0;
    in.expectCount(at + 1, at + 3);
    List<Routine.Port> results = ports(in, 0, true);
    List<Routine.Port> arguments = at + 1 < in.count() ? ports(in, at + 1, false) : List.of();
    Linker linker = in.routine.linker;
    if (!(in.symbol(in.get(at)) instanceof Symbol.Function function)) {
      linker.noteIndirectCall();
    } else if (function.entry
        || function.parameters.size() != arguments.size()
        || (function.results.size() != results.size() && !results.isEmpty())) {
      throw in.error("does not match the declaration of " + function.name);
    } else if (!function.defined) {
      Op builtIn = RuntimeCall.find(in.site, function.name, arguments, results);
      return builtIn == null
          ? ControlFlow.refuse(
              in,
              in.unsupported("calls to " + function.name + ", which the module does not define"))
          : Step.of(KernelInfo.Category.CONTROL, builtIn);
    }
    return Step.of(
        KernelInfo.Category.CONTROL,
        new Calls(in.site, arguments, results, in.source(at, Type.U64), linker.callable));
  }

  private static List<Routine.Port> ports(Operands in, int index, boolean written) {
    var ports = new ArrayList<Routine.Port>();
    if (in.get(index) instanceof Operand.Group group) {
      for (Operand operand : group.elements()) {
        Routine.Port port = in.routine.port(in.symbol(operand));
        if (port == null && written) {
          throw in.error("needs a register or a .param variable for its result");
        }
        Type type = operand instanceof Operand.Real real && real.single() ? Type.B32 : Type.B64;
        ports.add(
            port != null ? port : new Routine.Port(in.source(operand, type), false, Long.BYTES));
      }
    }
    return ports;
  }

  @Override
  protected @Nullable Segment transfer(Warp warp, Segment from) {
    Frame caller = warp.frame;
    Register addresses = caller.registers[address];
    if (warp.defined(addresses, warp.lanes, site.instruction(), "is called") != warp.lanes) {
      throw Stop.finished();
    }
    for (int rest = warp.lanes; rest != 0; ) {
      int group = addresses.lanesLike(Lanes.first(rest), rest);
      Routine routine = callable.get(addresses.get(Lanes.first(rest)));
      if (routine == null
          || routine.parameters.size() != arguments.size()
          || routine.results.size() < results.size()) {
        String message = "a call goes to an address that is no function of that type";
        throw warp.fail(
            Finding.Kind.INVALID_OPERAND, message, "executed", site.instruction(), group);
      }
      Frame callee = warp.stack.push(routine, caller, group, site.instruction());
      callee.call = from;
      callee.receivers = results;
      for (int i = 0; i < arguments.size(); i++) {
        warp.stack.pass(caller, arguments.get(i), callee, routine.parameters.get(i), group);
      }
      warp.part(group);
      warp.schedule(callee, routine.entry(), group);
      rest &= ~group;
    }
    return null;
  }
}
