package assay.simulator.internal.ops;

import assay.ptx.Operand;
import assay.ptx.Type;
import assay.simulator.internal.alu.Form;
import assay.simulator.internal.alu.Forms;
import assay.simulator.internal.alu.Opcode;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.lane.Dependence;
import assay.simulator.internal.lane.Recipe;
import assay.simulator.internal.lane.WarpLoops;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decodes the instructions that {@link Forms} defines. */
final class Arithmetic {
  private Arithmetic() {}

  static @Nullable Step decode(Operands in) {
    var operands = new ArrayList<>(in.statement.operands());
    var selectors = new ArrayList<String>();
    if (in.opcode.mnemonic().startsWith("v")) {
      for (int i = 0; i < operands.size(); i++) {
        selectors.add(takeSelector(operands, i));
      }
    }
    Form form = Forms.find(in.statement.opcode(), selectors);
    if (form == null) {
      return null;
    }
    in.expectCount(form.sources().size() + 1, form.sources().size() + 1);
    return Step.of(form.category(), build(in, in.opcode, form, operands));
  }

  static Op build(Operands in, Opcode opcode, Form form, List<Operand> operands) {
    boolean widens = opcode.mnemonic().equals("cvt");
    Operand result = operands.getFirst();
    int second = Recipe.NONE;
    if (result instanceof Operand.Pair pair && form.second() != null) {
      result = pair.first();
      second = in.target(pair.second(), Type.PRED);
    }
    int target = widens ? in.wideTarget(result, form.result()) : in.target(result, form.result());
    boolean exact = in.slots.bits(target) == form.result().bits();
    var sources = new ArrayList<Integer>();
    int negated = 0;
    for (Type type : form.sources()) {
      Operand operand = operands.get(sources.size() + 1);
      negated |= Operands.isNegated(operand) ? 1 << sources.size() : 0;
      sources.add(widens ? in.wideSource(operand, type) : in.source(operand, type));
      exact &= in.slots.bits(sources.getLast()) == type.bits();
    }
    if (form.readsCarry()) {
      sources.add(carryFlag(in));
    }
    int carry = form.carry() == null ? Recipe.NONE : carryFlag(in);
    var recipe =
        new Recipe(
            in.site, form, Dependence.of(opcode, form), target, second, sources, negated, carry);
    return WarpLoops.choose(opcode, recipe, exact);
  }

  private static int carryFlag(Operands in) {
    return in.slots.hidden("CC.CF", 1);
  }

  /** Cuts the {@code -} and the {@code .b0} from a video instruction's operand. */
  private static String takeSelector(List<Operand> operands, int index) {
    if (!(operands.get(index) instanceof Operand.Name name)) {
      return "";
    }
    int dot = name.name().indexOf('.');
    operands.set(index, Operand.Name.of(dot < 0 ? name.name() : name.name().substring(0, dot)));
    return (name.minus() ? "-" : "") + (dot < 0 ? "" : name.name().substring(dot + 1));
  }
}
