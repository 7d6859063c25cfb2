package assay.simulator.internal.lane;

import assay.ptx.Type;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.engine.Op;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a whole-warp loop for the instructions that kernels spend their time in. Each gives the
 * same bits as its {@link Form}, and keeps evenly spaced values in that form where it can.
 */
public final class WarpLoops {
  private WarpLoops() {}

  /**
   * The fastest way to execute a recipe.
   *
   * @param exact whether every register has just the width of its operand's type
   */
  public static Op choose(Opcode opcode, Recipe recipe, boolean exact) {
    boolean plain =
        exact
            && recipe.negated() == 0
            && recipe.secondTarget() == Recipe.NONE
            && recipe.carry() == Recipe.NONE;
    Op loop = null;
    if (plain) {
      boolean floats = recipe.form().result().isFloat() || recipe.sourceType(0).isFloat();
      loop =
          opcode.mnemonic().equals("selp")
              ? BitLoops.select(recipe)
              : floats ? FloatLoops.find(opcode, recipe) : integers(opcode, recipe);
    }
    return loop == null ? new FormOp(recipe) : loop;
  }

  /** {@code mov}. */
  public static Op move(Op.Site site, Type type, int target, int source, boolean negated) {
    Recipe recipe =
        new Recipe(
            site,
            Moves.form(type, 1, type, 0),
            Dependence.BITS,
            target,
            Recipe.NONE,
            List.of(source),
            negated ? 1 : 0,
            Recipe.NONE);
    return type == Type.PRED ? new FormOp(recipe) : new Moves.Copy(recipe);
  }

  /** {@code mov.b32 d, {a, b}}. */
  public static Op pack(Op.Site site, Type whole, Type part, int target, List<Integer> sources) {
    Recipe recipe = Recipe.of(site, Moves.form(whole, sources.size(), part, 0), target, sources);
    return sources.size() == 2 ? new Moves.Pack(recipe) : new FormOp(recipe);
  }

  /** One element of {@code mov.b32 {a, b}, d}. */
  public static Op unpack(Op.Site site, Type whole, Type part, int index, int target, int source) {
    int shift = index * part.bits();
    return new Moves.Extract(
        Recipe.of(site, Moves.form(part, 1, whole, shift), target, List.of(source)), shift);
  }

  private static @Nullable Op integers(Opcode opcode, Recipe recipe) {
    Type type = recipe.sourceType(0);
    if (type != type.element() || opcode.has("sat")) {
      return null;
    }
    Op loop = IntegerLoops.find(opcode, recipe);
    return loop != null ? loop : BitLoops.find(opcode, recipe);
  }
}
