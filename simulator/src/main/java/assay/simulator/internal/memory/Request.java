package assay.simulator.internal.memory;

import assay.ptx.Space;
import assay.simulator.internal.race.Access;
import assay.simulator.internal.race.Manner;
import assay.simulator.internal.race.Reach;
import assay.simulator.internal.race.WarpClock;
import assay.simulator.internal.stencil.Stencil;

/**
 * What a memory instruction asks of each lane's address.
 *
 * @param observes whether it may be waiting for another thread, and learns what that one announced
 * @param acquires whether later loads through L1 see what it learns
 * @param releases whether it announces everything that its thread has done
 * @param counted false for a part of an instruction that the hardware needs no pass of its own for
 */
public record Request(
    int instruction,
    Space space,
    Access.Mode mode,
    Manner manner,
    int elementBytes,
    int elements,
    Reach reach,
    boolean observes,
    boolean acquires,
    boolean releases,
    boolean counted) {

  /** A weak access. */
  public static Request plain(
      int instruction, Space space, Access.Mode mode, int elementBytes, int elements) {
    return new Request(
        instruction,
        space,
        mode,
        Manner.PLAIN,
        elementBytes,
        elements,
        Reach.NONE,
        false,
        false,
        false,
        true);
  }

  public Request in(Manner manner) {
    return new Request(
        instruction,
        space,
        mode,
        manner,
        elementBytes,
        elements,
        reach,
        observes,
        acquires,
        releases,
        counted);
  }

  public Request ordered(Reach reach, boolean observes, boolean acquires, boolean releases) {
    return new Request(
        instruction,
        space,
        mode,
        manner,
        elementBytes,
        elements,
        reach,
        observes,
        acquires,
        releases,
        counted);
  }

  public Request uncounted() {
    return new Request(
        instruction,
        space,
        mode,
        manner,
        elementBytes,
        elements,
        reach,
        observes,
        acquires,
        releases,
        false);
  }

  public int bytes() {
    return elementBytes * elements;
  }

  /** Whether it only moves data, and neither hears from other threads nor tells them anything. */
  public boolean isPlain() {
    return mode.reads()
        ? !observes && !acquires
        : mode != Access.Mode.ATOMIC && reach == Reach.NONE;
  }

  /** Its record, for lanes of which the first is at {@code offset} in its buffer or variable. */
  public Access access(WarpClock by, Stencil stencil, long offset) {
    return new Access(by, instruction, mode, manner, reach, stencil, offset);
  }
}
