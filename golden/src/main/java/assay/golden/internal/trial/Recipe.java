package assay.golden.internal.trial;

import assay.files.Computes;
import assay.golden.internal.generate.Operands;
import assay.golden.internal.generate.Values;
import assay.harness.Axis;
import assay.harness.Setup;
import assay.harness.Sizes;

/** All that decides a case. */
public record Recipe(Computes computes, Sizes sizes, Values values, Setup setup) {
  public Recipe with(Computes other) {
    return new Recipe(other, sizes, values, setup);
  }

  public Recipe with(Sizes other) {
    return new Recipe(computes, other, values, setup);
  }

  public Recipe with(Values other) {
    return new Recipe(computes, sizes, other, setup);
  }

  public Recipe with(Setup other) {
    return new Recipe(computes, sizes, values, other);
  }

  public Trial build() {
    Sizes drawn =
        setup.isSampled() ? sizes.with(Axis.N, Trial.sampledColumns(computes.format())) : sizes;
    Computes fixed = computes.withContract(Trial.contractAt(computes.contract(), sizes));
    Operands operands = Operands.generate(fixed, drawn, values, Math.min(setup.calls(), 2));
    var trial = new Trial(computes, sizes, operands, setup);
    boolean levelled =
        setup.isSampled() && NarrowWeights.levelSharedParts(trial.product().weights());
    return levelled ? trial.withCalls(trial.calls()) : trial;
  }
}
