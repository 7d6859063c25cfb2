package assay.simulator.internal.engine;

import java.util.List;

/** A decoded function. Calls refer to it before its body is there, since it may call itself. */
public final class Routine {
  /**
   * A parameter, result or argument: in a register, or else {@code bytes} on the stack.
   *
   * @param slot the register, or the one that holds the stack address
   */
  public record Port(int slot, boolean onStack, int bytes) {}

  final int index;
  public List<Port> parameters = List.of();
  public List<Port> results = List.of();
  List<Slot> slots = List.of();
  List<Segment> segments = List.of();
  int stackBytes;

  public Routine(int index) {
    this.index = index;
  }

  public void define(List<Slot> slots, Segment entry, int stackBytes) {
    this.slots = slots;
    this.stackBytes = stackBytes;
    segments = Ranking.rank(entry);
    // Recursion is a cycle too.
    entry.loopHead = true;
  }

  public Segment entry() {
    return segments.getFirst();
  }
}
