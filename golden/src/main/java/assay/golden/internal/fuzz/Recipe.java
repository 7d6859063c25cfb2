package assay.golden.internal.fuzz;

import assay.files.Computes;
import assay.golden.internal.generate.Axis;
import assay.golden.internal.generate.Operands;
import assay.golden.internal.generate.Sizes;
import assay.golden.internal.generate.Values;
import assay.golden.internal.harness.Setup;
import assay.golden.internal.harness.Trial;

/** All that decides a case. */
record Recipe(Computes computes, Sizes sizes, Values values, Setup setup) {
  Recipe with(Computes other) {
    return new Recipe(other, sizes, values, setup);
  }

  Recipe with(Sizes other) {
    return new Recipe(computes, other, values, setup);
  }

  Recipe with(Values other) {
    return new Recipe(computes, sizes, other, setup);
  }

  Recipe with(Setup other) {
    return new Recipe(computes, sizes, values, other);
  }

  Trial build() {
    Sizes drawn = setup.isSampled() ? sizes.with(Axis.N, Trial.SAMPLED_COLUMNS) : sizes;
    Computes fixed = computes.withContract(Trial.contractAt(computes.contract(), sizes));
    return new Trial(
        computes,
        sizes,
        Operands.generate(fixed, drawn, values, Math.min(setup.calls(), 2)),
        setup);
  }
}
