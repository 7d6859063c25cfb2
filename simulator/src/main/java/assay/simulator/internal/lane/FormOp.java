package assay.simulator.internal.lane;

import assay.ptx.Type;
import assay.simulator.internal.alu.Form;
import assay.simulator.internal.alu.LaneFunction;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import org.jspecify.annotations.Nullable;

/** Any lane instruction, by calling its form for each lane. */
public final class FormOp extends LaneOp {
  /** The executions after which a loop of its own pays for being compiled. */
  private static final int HOT = 200;

  /** With fewer lanes, those that are not running cost more than the calls. */
  private static final int MANY_LANES = 8;

  private final int fourth;
  private final int fifth;
  private final LaneFunction function;
  private final Type result;

  /** Whether there is one result, and no source is negated. */
  private final boolean plain;

  // Threads may race for these, which only moves the moment of the change.
  private int executions;
  private @Nullable WarpFunction loop;

  public FormOp(Recipe recipe) {
    super(recipe);
    fourth = recipe.source(3);
    fifth = recipe.source(4);
    function = recipe.form().function();
    result = recipe.form().result();
    plain =
        recipe.negated() == 0
            && recipe.secondTarget() == Recipe.NONE
            && recipe.carry() == Recipe.NONE;
  }

  @Override
  protected void execute(Warp warp, Register[] registers, int lanes) {
    if (((registers[fourth].undefined | registers[fifth].undefined) & lanes) == 0) {
      compute(warp, registers, lanes);
    } else {
      executeUndefined(warp, registers, lanes);
    }
  }

  @Override
  void compute(Warp warp, Register[] registers, int lanes) {
    if (!plain) {
      computeAll(warp, registers, lanes);
      return;
    }
    apply(
        warp,
        registers[first],
        registers[second],
        registers[third],
        registers[fourth],
        registers[target],
        lanes);
  }

  private void apply(
      Warp warp, Register a, Register b, Register c, Register d, Register into, int lanes) {
    if (a.isUniform() && b.isUniform() && c.isUniform() && d.isUniform()) {
      into.setUniform(warp, lanes, result.extend(function.apply(a.base, b.base, c.base, d.base)));
      return;
    }
    long[] as = a.values();
    long[] bs = b.values();
    long[] cs = c.values();
    long[] ds = d.values();
    long[] out = result == Type.PRED ? warp.memory.payload.values[0] : into.open(warp, lanes);
    int spare = result.isSigned() ? -result.bits() : 0;
    WarpFunction all = Integer.bitCount(lanes) < MANY_LANES ? null : loop();
    if (all != null) {
      all.apply(as, bs, cs, ds, out, spare, into.mask);
    } else {
      for (int rest = lanes; rest != 0; rest &= rest - 1) {
        int lane = Lanes.first(rest);
        out[lane] =
            function.apply(as[lane], bs[lane], cs[lane], ds[lane]) << spare >> spare & into.mask;
      }
    }
    if (result == Type.PRED) {
      into.set(warp, lanes, out);
    } else {
      into.close(out, lanes);
    }
  }

  private @Nullable WarpFunction loop() {
    if (loop == null && ++executions > HOT) {
      loop = BoundLoops.of(function);
    }
    return loop;
  }

  private void computeAll(Warp warp, Register[] registers, int lanes) {
    Form.SecondResult other = recipe.secondTarget() == Recipe.NONE ? null : recipe.form().second();
    LaneFunction carry = recipe.form().carry();
    Register into = registers[target];
    long[] out = warp.memory.payload.values[0];
    int negated = recipe.negated();
    int flags = 0;
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      long a = registers[first].get(lane) ^ (negated & 1);
      long b = registers[second].get(lane) ^ (negated >> 1 & 1);
      long c = registers[third].get(lane) ^ (negated >> 2 & 1);
      long d = registers[fourth].get(lane) ^ (negated >> 3 & 1);
      out[lane] = result.extend(function.apply(a, b, c, d)) & into.mask;
      if (other != null) {
        long e = registers[fifth].get(lane) ^ (negated >> 4 & 1);
        flags |= (int) other.apply(a, b, c, d, e) << lane;
      } else if (carry != null) {
        flags |= (int) carry.apply(a, b, c, d) << lane;
      }
    }
    into.set(warp, lanes, out);
    if (other != null || carry != null) {
      registers[other != null ? recipe.secondTarget() : recipe.carry()].setTruth(lanes, flags);
    }
  }
}
