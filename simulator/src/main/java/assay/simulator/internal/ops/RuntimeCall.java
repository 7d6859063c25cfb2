package assay.simulator.internal.ops;

import assay.ptx.Space;
import assay.reference.device.Finding;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Routine;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Addresses;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.memory.Taint;
import assay.simulator.internal.race.Access;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code vprintf} and {@code __assertfail}, which the driver provides. Lanes call in order. */
final class RuntimeCall extends Op {
  private static final int LONGEST_STRING = 1 << 16;

  private final boolean prints;
  private final List<Routine.Port> arguments;
  private final List<Routine.Port> results;

  private RuntimeCall(
      Op.Site site, boolean prints, List<Routine.Port> arguments, List<Routine.Port> results) {
    super(site);
    this.prints = prints;
    this.arguments = arguments;
    this.results = results;
  }

  static @Nullable Op find(
      Op.Site site, String name, List<Routine.Port> arguments, List<Routine.Port> results) {
    boolean prints = name.equals("vprintf") && arguments.size() == 2;
    boolean asserts = name.equals("__assertfail") && arguments.size() == 5;
    return prints || asserts ? new RuntimeCall(site, prints, arguments, results) : null;
  }

  @Override
  protected void execute(Warp warp, Register[] registers, int lanes) {
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      var caller = new Caller(warp, registers, Lanes.first(rest));
      if (prints) {
        var printf = new Printf(caller, caller.argument(1, Long.BYTES));
        warp.block.print(printf.format(caller.string(caller.argument(0, Long.BYTES))));
        caller.answer(printf.consumed());
      } else {
        String message =
            "%s:%d: assertion `%s` failed"
                .formatted(
                    caller.string(caller.argument(1, Long.BYTES)),
                    caller.argument(2, Integer.BYTES),
                    caller.string(caller.argument(0, Long.BYTES)));
        throw warp.fail(Finding.Kind.TRAP, message, "executed", site.instruction(), rest);
      }
    }
  }

  /** One thread's view of memory, with every check on. */
  private final class Caller implements Printf.Memory {
    private final Warp warp;
    private final Register[] registers;
    private final int lane;

    Caller(Warp warp, Register[] registers, int lane) {
      this.warp = warp;
      this.registers = registers;
      this.lane = lane;
    }

    long argument(int index, int bytes) {
      Routine.Port port = arguments.get(index);
      long value = registers[port.slot()].get(lane);
      return port.onStack() ? read(value + Addresses.window(Space.LOCAL), bytes) : value;
    }

    void answer(int value) {
      for (Routine.Port port : results) {
        if (port.onStack()) {
          warp.memory.payload.undefined = 0;
          warp.memory.payload.values[0][lane] = value;
          warp.memory.aim(registers[port.slot()], 0, Space.LOCAL);
          var request =
              Request.plain(site.instruction(), Space.LOCAL, Access.Mode.WRITE, Integer.BYTES, 1);
          warp.memory.store(warp, request, 1 << lane);
        } else {
          registers[port.slot()].setUniform(warp, 1 << lane, value);
        }
      }
    }

    @Override
    public long read(long address, int bytes) {
      warp.memory.addresses()[lane] = address;
      var request = Request.plain(site.instruction(), Space.GENERIC, Access.Mode.READ, bytes, 1);
      warp.memory.load(warp, request.uncounted(), 1 << lane);
      Taint taint = warp.memory.payload.taint(0, lane);
      long value = warp.memory.payload.values[0][lane];
      if (taint != null) {
        warp.reportUse(taint.origin(), site.instruction(), lane, "is printed");
      }
      return value;
    }

    @Override
    public String string(long address) {
      var bytes = new ByteArrayOutputStream();
      for (long next = read(address, 1);
          next != 0 && bytes.size() < LONGEST_STRING;
          next = read(address + bytes.size(), 1)) {
        bytes.write((int) next);
      }
      return bytes.toString(StandardCharsets.UTF_8);
    }
  }
}
