package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Taint;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A warp's frames, and the local memory of its threads. */
public final class CallStack {
  /** CUDA's limit on a thread's local memory. */
  public static final int MOST_BYTES = 512 * 1024;

  /** Frames start at multiples of this, and the first at this address. */
  public static final int ALIGNMENT = 128;

  private static final int DEEPEST = 1024;
  private static final Origin UNWRITTEN =
      new Origin(Finding.Kind.UNDEFINED_VALUE, "a parameter that nothing wrote", null, null);

  private final Warp warp;
  private final List<Deque<Frame>> unused = new ArrayList<>();

  /** Lane {@code l} has {@link #bytesPerLane} bytes of this page, from {@code l} times that. */
  public Page page = new Page(0);

  public int bytesPerLane;

  CallStack(Warp warp) {
    this.warp = warp;
  }

  /** Starts a call of {@code routine} by {@code lanes}. */
  public Frame push(Routine routine, @Nullable Frame caller, int lanes, int instruction) {
    int start = caller == null ? ALIGNMENT : Math.ceilDiv(caller.stackTop, ALIGNMENT) * ALIGNMENT;
    int depth = caller == null ? 0 : caller.depth + 1;
    if (depth > DEEPEST || start + routine.stackBytes > MOST_BYTES + ALIGNMENT) {
      throw warp.fail(
          Finding.Kind.OUT_OF_BOUNDS,
          "the stack overflows after " + depth + " nested calls",
          "call",
          instruction,
          lanes);
    }
    Frame frame = pool(routine).poll();
    if (frame == null) {
      frame = new Frame(routine);
    }
    frame.caller = caller;
    frame.depth = depth;
    frame.lanes = lanes;
    frame.stackTop = start + routine.stackBytes;
    frame.enter(warp, start);
    if (routine.stackBytes > 0) {
      reserve(start, Math.ceilDiv(frame.stackTop, Long.BYTES) * Long.BYTES, lanes);
    }
    return frame;
  }

  /** Ends the call for {@code lanes}. */
  public void pop(Frame frame, int lanes) {
    frame.lanes &= ~lanes;
    if (frame.lanes == 0) {
      pool(frame.routine).push(frame);
    }
  }

  /** Copies an argument or a result from one frame to another, undefined bits and all. */
  public void pass(Frame from, Routine.Port source, Frame to, Routine.Port target, int lanes) {
    Register sender = from.registers[source.slot()];
    Register receiver = to.registers[target.slot()];
    int bytes = Math.min(source.bytes(), target.bytes());
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      for (int done = 0; done < bytes; done += Long.BYTES) {
        long mask = Page.maskOf(Math.min(Long.BYTES, bytes - done));
        int at = lane * bytesPerLane + done + (int) sender.base;
        long value = source.onStack() ? page.get(at, mask) : sender.get(lane) & mask;
        long unknown = source.onStack() ? page.undefinedBits(at, mask) : sender.undefinedBits(lane);
        Origin origin =
            unknown == 0 ? null : source.onStack() ? page.origin(at) : sender.origin(1 << lane);
        if (target.onStack()) {
          page.put(
              lane * bytesPerLane + done + (int) receiver.base,
              mask,
              value,
              unknown & mask,
              origin);
        } else {
          receiver.setUniform(warp, 1 << lane, value);
          receiver.taint(lane, new Taint(unknown, origin == null ? UNWRITTEN : origin));
        }
      }
    }
  }

  long fingerprint() {
    long hash = 0;
    for (long word : page.words) {
      hash = Watchdog.mix(hash, word);
    }
    return hash;
  }

  private Deque<Frame> pool(Routine routine) {
    while (unused.size() <= routine.index) {
      unused.add(new ArrayDeque<>(1));
    }
    return unused.get(routine.index);
  }

  private void reserve(int start, int end, int lanes) {
    if (end > bytesPerLane) {
      grow(Math.max(end, bytesPerLane * 2));
    }
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int base = Lanes.first(rest) * bytesPerLane;
      page.erase((base + start) / Long.BYTES, (base + end) / Long.BYTES);
    }
  }

  private void grow(int capacity) {
    var larger = new Page(capacity * Lanes.COUNT);
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      for (int offset = 0; offset < bytesPerLane; offset += Long.BYTES) {
        int at = lane * bytesPerLane + offset;
        larger.put(
            lane * capacity + offset,
            -1,
            page.get(at, -1),
            page.undefinedBits(at, -1),
            page.origin(at));
      }
    }
    page = larger;
    bytesPerLane = capacity;
  }
}
