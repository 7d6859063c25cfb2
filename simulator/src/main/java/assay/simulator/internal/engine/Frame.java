package assay.simulator.internal.engine;

import assay.simulator.internal.memory.SharedLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The registers of one call of a routine, for the lanes that made it together. */
public final class Frame {
  public final Routine routine;
  public final Register[] registers;

  /** The frame and the segment of the call; null in the kernel's own frame. */
  public @Nullable Frame caller;

  public @Nullable Segment call;

  /** Where the caller wants the results. */
  public List<Routine.Port> receivers = List.of();

  int depth;
  public int stackTop;

  /** The lanes that have not yet returned or exited. */
  int lanes;

  /** Those whose values can outlast a segment. */
  private final Register[] lasting;

  private final int[] computed;

  Frame(Routine routine) {
    this.routine = routine;
    registers = new Register[routine.slots.size()];
    var own = new ArrayList<Register>();
    int[] others = new int[registers.length];
    int count = 0;
    for (int i = 0; i < registers.length; i++) {
      Slot slot = routine.slots.get(i);
      if (slot instanceof Slot.Constant constant) {
        registers[i] = constant.register();
      } else if (slot instanceof Slot.Declared register) {
        registers[i] = new Register(register.name(), register.bits());
        registers[i].fleeting = register.fleeting();
        if (!register.fleeting()) {
          own.add(registers[i]);
        }
      } else {
        registers[i] = new Register("", slot.bits());
        others[count++] = i;
      }
    }
    lasting = own.toArray(new Register[0]);
    computed = Arrays.copyOf(others, count);
  }

  void enter(Warp warp, int stackStart) {
    for (Register register : lasting) {
      register.erase();
    }
    for (int index : computed) {
      Slot slot = routine.slots.get(index);
      if (slot instanceof Slot.Special special) {
        special.register().read(warp, registers[index], warp.live);
      } else if (slot instanceof Slot.Shared shared) {
        registers[index].setUniform(
            warp, warp.live, shared.address() + SharedLayout.ofRank(warp.block.rank));
      } else {
        registers[index].setUniform(warp, warp.live, stackStart + ((Slot.Stack) slot).offset());
      }
    }
  }

  /** The rank of the kernel's own segment that is running, given this frame's. */
  int outermostRank(int rank) {
    int outermost = rank;
    for (Frame frame = this; frame.caller != null; frame = frame.caller) {
      outermost = frame.callRank();
    }
    return outermost;
  }

  int callRank() {
    return Objects.requireNonNull(call).rank;
  }

  long fingerprint() {
    long hash = caller == null ? 0 : Watchdog.mix(caller.fingerprint(), callRank());
    for (Register register : lasting) {
      hash = Watchdog.mix(hash, register.fingerprint());
    }
    return hash;
  }
}
