package assay.simulator.internal.engine;

import assay.simulator.internal.memory.Origin;

/** A decoded instruction that does not change where its lanes go next. It holds no state. */
public abstract class Op {
  public final Site site;

  /** Sources whose undefined lanes lead to {@link #executeUndefined}, or {@link Slot#ZERO}. */
  protected final int first;

  protected final int second;
  protected final int third;

  final int guard;
  final int guardFlip;

  /**
   * The place of an instruction and its guard.
   *
   * @param instruction its index among the kernel's instructions
   * @param guard the predicate's slot, or {@link #UNGUARDED}
   */
  public record Site(int instruction, int guard, boolean negated) {
    public static final int UNGUARDED = -1;
  }

  protected Op(Site site) {
    this(site, Slot.ZERO, Slot.ZERO, Slot.ZERO);
  }

  protected Op(Site site, int first, int second, int third) {
    this.site = site;
    this.first = first;
    this.second = second;
    this.third = third;
    guard = site.guard;
    guardFlip = site.negated ? Lanes.ALL : 0;
  }

  /** Executes the instruction in {@code lanes}, of which there is at least one. */
  public final void run(Warp warp, Register[] registers, int lanes) {
    int undefined =
        registers[first].undefined | registers[second].undefined | registers[third].undefined;
    if ((undefined & lanes) == 0) {
      execute(warp, registers, lanes);
    } else {
      executeUndefined(warp, registers, lanes);
    }
  }

  protected abstract void execute(Warp warp, Register[] registers, int lanes);

  /** By default the sources must be defined: this reports them, and executes the other lanes. */
  protected void executeUndefined(Warp warp, Register[] registers, int lanes) {
    int rest = lanes;
    for (int slot : new int[] {first, second, third}) {
      rest = warp.defined(registers[slot], rest, site.instruction, "is an address or a size");
    }
    if (rest != 0) {
      execute(warp, registers, rest);
    }
  }

  /** Hears that the guard is undefined in {@code lanes}, which did not execute the instruction. */
  public void guardUndefined(Warp warp, Register[] registers, int lanes, Origin origin) {
    warp.reportUse(origin, site.instruction, Lanes.first(lanes), "guards an instruction");
  }
}
