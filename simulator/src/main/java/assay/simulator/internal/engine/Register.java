package assay.simulator.internal.engine;

import assay.reference.device.Finding;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Taint;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One register in all lanes of a warp. Values are extended with zeros.
 *
 * <p>Most indices and addresses are {@code base + stride * lane}. They stay in that form, in which
 * arithmetic on them costs as much as on one number, until something asks for {@link #values}.
 */
public final class Register {
  /** Larger steps are not worth it, and 31 of them could wrap around. */
  private static final long LARGEST_STRIDE = 1L << 40;

  private static final long[] UNALLOCATED = {};

  public final int bits;
  public final long mask;

  /** Whether lane {@code l} holds exactly {@code base + stride * l}. */
  public boolean affine;

  public long base;
  public long stride;

  /** For a predicate, the lanes in which it is true. */
  public int truth;

  /** The lanes in which some bit is undefined. */
  public int undefined;

  /** Whether the lanes that are not running never need what it holds. */
  boolean fleeting;

  private final String name;
  private long[] values = UNALLOCATED;
  private boolean spread;

  /** Null while the undefined lanes are just those that nothing wrote. */
  private @Nullable Taint @Nullable [] taints;

  private @Nullable Taint unwritten;

  public Register(String name, int bits) {
    this.name = name;
    this.bits = bits;
    mask = -1L >>> -bits;
    erase();
  }

  /** A register that is never written again, so that all warps can share it. */
  public static Register constant(int bits, long value) {
    var register = new Register("", bits);
    register.base = value & register.mask;
    register.truth = -(int) (value & 1);
    register.undefined = 0;
    register.spread();
    return register;
  }

  void erase() {
    affine = true;
    spread = false;
    base = 0;
    stride = 0;
    truth = 0;
    undefined = Lanes.ALL;
    if (taints != null) {
      taints = null;
    }
  }

  String name() {
    return name;
  }

  public boolean isUniform() {
    return affine && stride == 0;
  }

  /** The last lane's value, if {@link #affine}. */
  public long end() {
    return base + stride * (Lanes.COUNT - 1);
  }

  /** Whether the lanes are still evenly spaced when they are read as signed numbers. */
  public boolean isAffineWithSign() {
    return affine && (base ^ end()) >>> (bits - 1) == 0;
  }

  public long get(int lane) {
    return affine ? base + stride * lane : bits == 1 ? truth >>> lane & 1 : values[lane];
  }

  /** Every lane's value, not to be changed. */
  public long[] values() {
    if (!spread) {
      spread();
    }
    return values;
  }

  /**
   * Starts a write to {@code lanes}: fill the array, in other lanes with anything that fits, and
   * {@link #close} it. Fetch the sources' values first, as one of them may be this register.
   */
  public long[] open(Warp warp, int lanes) {
    if (!isFreeOutside(warp, lanes)) {
      return warp.scratch;
    }
    if (values.length == 0) {
      values = new long[Lanes.COUNT];
    }
    return values;
  }

  @SuppressWarnings("ReferenceEquality") // Asks whether open handed out this register's own array.
  public void close(long[] result, int lanes) {
    if (result != values) {
      merge(result, lanes);
    }
    affine = false;
    spread = true;
    undefined &= ~lanes;
  }

  /** Copies {@code lanes} from an array of values that fit the register. */
  public void set(Warp warp, int lanes, long[] source) {
    if (bits == 1) {
      int holds = 0;
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        holds |= (int) (source[lane] & 1) << lane;
      }
      setTruth(lanes, holds);
    } else if (isFreeOutside(warp, lanes)) {
      long[] result = open(warp, lanes);
      System.arraycopy(source, 0, result, 0, Lanes.COUNT);
      close(result, lanes);
    } else {
      close(source, lanes);
    }
  }

  public void setUniform(Warp warp, int lanes, long value) {
    if (bits == 1) {
      setTruth(lanes, -(int) (value & 1));
    } else {
      setAffine(warp, lanes, value, 0);
    }
  }

  /** Writes {@code start + step * lane}, cut to the register's width. Not for predicates. */
  public void setAffine(Warp warp, int lanes, long start, long step) {
    long first = start & mask;
    long signedStep = step << -bits >> -bits;
    if (((first + signedStep * (Lanes.COUNT - 1)) & ~mask) == 0
        && signedStep < LARGEST_STRIDE
        && signedStep > -LARGEST_STRIDE
        && isFreeOutside(warp, lanes)) {
      affine = true;
      spread = false;
      base = first;
      stride = signedStep;
      undefined &= ~lanes;
    } else {
      setSpread(warp, lanes, start, step);
    }
  }

  /** Writes zeros to some lanes, and keeps all others. */
  public void clear(int lanes) {
    close(new long[Lanes.COUNT], lanes);
  }

  public void setTruth(int lanes, int holds) {
    truth = (truth & ~lanes) | (holds & lanes);
    affine = truth == 0 || truth == Lanes.ALL;
    base = truth & 1;
    spread = false;
    undefined &= ~lanes;
  }

  /** Marks bits of a lane that has just been written. Null leaves the lane defined. */
  public void taint(int lane, @Nullable Taint taint) {
    if (taint != null && (taint.bits() & mask) != 0) {
      if (taints == null) {
        taints = new Taint[Lanes.COUNT];
      }
      taints[lane] = taint;
      undefined |= 1 << lane;
    }
  }

  /** What is undefined in a lane, or null if nothing is. */
  public @Nullable Taint taint(int lane) {
    if (!Lanes.has(undefined, lane)) {
      return null;
    }
    Taint taint = taints == null ? null : taints[lane];
    if (taint != null) {
      return taint;
    }
    if (unwritten == null) {
      String what = "register " + name + ", which nothing wrote";
      unwritten = new Taint(mask, new Origin(Finding.Kind.UNDEFINED_VALUE, what, null, null));
    }
    return unwritten;
  }

  public long undefinedBits(int lane) {
    Taint taint = taint(lane);
    return taint == null ? 0 : taint.bits() & mask;
  }

  /** The origin of the first undefined one of {@code lanes}. */
  public Origin origin(int lanes) {
    return Objects.requireNonNull(taint(Lanes.first(undefined & lanes))).origin();
  }

  /** Those of {@code lanes} that hold the same value as {@code lane}. */
  public int lanesLike(int lane, int lanes) {
    if (isUniform()) {
      return lanes;
    }
    long[] all = values();
    int same = 0;
    for (int other = 0; other < Lanes.COUNT; other++) {
      same |= all[other] == all[lane] ? 1 << other : 0;
    }
    return same & lanes;
  }

  long fingerprint() {
    long hash = undefined;
    for (int lane = 0; lane < Lanes.COUNT && undefined != Lanes.ALL; lane++) {
      hash = Watchdog.mix(hash, get(lane));
    }
    return hash;
  }

  /** Whether the other lanes have exited or hold nothing, so that a write may cover them too. */
  private boolean isFreeOutside(Warp warp, int lanes) {
    return lanes == warp.live
        || fleeting
        || (taints == null && (lanes | undefined | ~warp.live) == Lanes.ALL);
  }

  private void setSpread(Warp warp, int lanes, long start, long step) {
    long[] result = open(warp, lanes);
    for (int lane = 0; lane < Lanes.COUNT; lane++) {
      result[lane] = (start + step * lane) & mask;
    }
    close(result, lanes);
  }

  private void merge(long[] result, int lanes) {
    long[] kept = values();
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      kept[lane] = result[lane];
    }
  }

  private void spread() {
    if (values.length == 0) {
      values = new long[Lanes.COUNT];
    }
    long[] all = values;
    if (affine) {
      long value = base;
      long step = stride;
      for (int lane = 0; lane < Lanes.COUNT; lane++, value += step) {
        all[lane] = value;
      }
    } else {
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        all[lane] = truth >>> lane & 1L;
      }
    }
    spread = true;
  }
}
