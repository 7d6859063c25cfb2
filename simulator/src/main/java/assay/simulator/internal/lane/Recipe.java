package assay.simulator.internal.lane;

import assay.ptx.Type;
import assay.simulator.internal.alu.Form;
import assay.simulator.internal.engine.Op;
import assay.simulator.internal.engine.Slot;
import java.util.List;

/**
 * A lane instruction with its operands.
 *
 * @param target the slot of the result
 * @param secondTarget the slot of {@code q} in {@code p|q}, or {@link #NONE}
 * @param sources the slots of the form's sources, then the carry flag's if it reads that
 * @param negated a bit for each source that is written {@code !p}
 * @param carry the slot of the carry flag if the form sets it, or {@link #NONE}
 */
public record Recipe(
    Op.Site site,
    Form form,
    Dependence dependence,
    int target,
    int secondTarget,
    List<Integer> sources,
    int negated,
    int carry) {
  public static final int NONE = -1;

  /** One result from plain sources. */
  public static Recipe of(Op.Site site, Form form, int target, List<Integer> sources) {
    return new Recipe(site, form, Dependence.BITS, target, NONE, sources, 0, NONE);
  }

  int source(int index) {
    return index < sources.size() ? sources.get(index) : Slot.ZERO;
  }

  Type sourceType(int index) {
    return index < form.sources().size() ? form.sources().get(index) : Type.PRED;
  }
}
