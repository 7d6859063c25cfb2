package assay.simulator.internal.engine;

import assay.simulator.internal.memory.Taint;
import org.jspecify.annotations.Nullable;

/** The values that a memory instruction moves: for each element of its vector, one a lane. */
public final class Payload {
  public static final int MOST_ELEMENTS = 8;

  public final long[][] values = new long[MOST_ELEMENTS][Lanes.COUNT];

  /** The lanes in which some element is undefined. Only their {@link #taints} are meaningful. */
  public int undefined;

  public final @Nullable Taint[][] taints = new Taint[MOST_ELEMENTS][Lanes.COUNT];

  /** Takes {@code lanes} of a register. Clear {@link #undefined} before the first element. */
  public void put(int element, Register source, int lanes) {
    System.arraycopy(source.values(), 0, values[element], 0, Lanes.COUNT);
    for (int rest = source.undefined & lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      taint(element, lane, source.taint(lane));
    }
  }

  public void taint(int element, int lane, @Nullable Taint taint) {
    if (!Lanes.has(undefined, lane)) {
      undefined |= 1 << lane;
      for (@Nullable Taint[] row : taints) {
        row[lane] = null;
      }
    }
    taints[element][lane] = taint;
  }

  public @Nullable Taint taint(int element, int lane) {
    return Lanes.has(undefined, lane) ? taints[element][lane] : null;
  }

  /** Hands an element of {@code bits} bits to a register that may be wider. */
  public void deliver(
      Warp warp, int element, int bits, boolean signed, Register target, int lanes) {
    long[] source = values[element];
    boolean extend = signed && target.bits > bits;
    if (extend) {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        source[lane] = source[lane] << -bits >> -bits & target.mask;
      }
    }
    target.set(warp, lanes, source);
    for (int rest = undefined & lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      Taint taint = taints[element][lane];
      target.taint(
          lane,
          extend && taint != null
              ? new Taint(taint.bits() << -bits >> -bits, taint.origin())
              : taint);
    }
  }
}
