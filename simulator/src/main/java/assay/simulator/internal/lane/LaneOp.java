package assay.simulator.internal.lane;

import assay.ptx.Type;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Taint;
import org.jspecify.annotations.Nullable;

/** An instruction from registers to registers. Undefined values pass through it unreported. */
abstract class LaneOp extends Op {
  final Recipe recipe;
  final int target;

  LaneOp(Recipe recipe) {
    this(recipe, recipe.source(0), recipe.source(1), recipe.source(2));
  }

  LaneOp(Recipe recipe, int first, int second, int third) {
    super(recipe.site(), first, second, third);
    this.recipe = recipe;
    target = recipe.target();
  }

  /** Computes the results as if every source were defined. */
  void compute(Warp warp, Register[] registers, int lanes) {
    execute(warp, registers, lanes);
  }

  @Override
  protected final void executeUndefined(Warp warp, Register[] registers, int lanes) {
    var sources = new Register[recipe.sources().size()];
    int tainted = 0;
    for (int i = 0; i < sources.length; i++) {
      sources[i] = registers[recipe.source(i)];
      tainted |= sources[i].undefined & lanes;
    }
    @Nullable Taint[] results = new Taint[Lanes.COUNT];
    @Nullable Taint[] flags = new Taint[Lanes.COUNT];
    long[] values = new long[Dependence.MOST_SOURCES];
    long[] unknown = new long[Dependence.MOST_SOURCES];
    for (int rest = tainted; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      Taint cause = fetch(sources, lane, values, unknown);
      if (cause != null) {
        long bits =
            recipe.form().result().extend(recipe.dependence().undefined(recipe, values, unknown));
        results[lane] = bits == cause.bits() ? cause : new Taint(bits, cause.origin());
        flags[lane] = (cause.bits() & 1) == 1 ? cause : new Taint(1, cause.origin());
      }
    }
    compute(warp, registers, lanes);
    for (int rest = tainted; rest != 0; rest &= rest - 1) {
      int lane = Lanes.first(rest);
      taint(registers, lane, results[lane], flags[lane]);
    }
  }

  @Override
  public final void guardUndefined(Warp warp, Register[] registers, int lanes, Origin origin) {
    var taint = new Taint(-1, origin);
    for (int rest = lanes; rest != 0; rest &= rest - 1) {
      taint(registers, Lanes.first(rest), taint, taint);
    }
  }

  /** Reads one lane of the sources, and returns the taint to blame for an undefined result. */
  private @Nullable Taint fetch(Register[] sources, int lane, long[] values, long[] unknown) {
    for (int i = 0; i < sources.length; i++) {
      long mask = recipe.sourceType(i).mask();
      values[i] = (sources[i].get(lane) ^ (recipe.negated() >>> i & 1)) & mask;
      unknown[i] = sources[i].undefinedBits(lane) & mask;
    }
    // A selection's predicate comes last, and the source that it rejects is not to blame.
    boolean selects = sources.length == 3 && recipe.sourceType(2) == Type.PRED;
    int start = !selects ? 0 : unknown[2] != 0 ? 2 : (int) (1 - values[2]);
    for (int step = 0; step < sources.length; step++) {
      int i = (start + step) % sources.length;
      if (unknown[i] != 0) {
        return sources[i].taint(lane);
      }
    }
    return null;
  }

  private void taint(Register[] registers, int lane, @Nullable Taint result, @Nullable Taint flag) {
    registers[target].taint(lane, result);
    if (recipe.secondTarget() != Recipe.NONE) {
      registers[recipe.secondTarget()].taint(lane, flag);
    }
    if (recipe.carry() != Recipe.NONE) {
      registers[recipe.carry()].taint(lane, flag);
    }
  }
}
