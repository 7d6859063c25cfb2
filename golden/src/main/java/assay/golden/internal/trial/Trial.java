package assay.golden.internal.trial;

import assay.files.Computes;
import assay.golden.internal.generate.Operands;
import assay.golden.internal.generate.Values;
import assay.harness.Allowance;
import assay.harness.Job;
import assay.harness.Outcome;
import assay.harness.Runner;
import assay.harness.Setup;
import assay.harness.Sizes;
import assay.reference.Contract;
import assay.reference.Expression;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.format.Format;
import java.util.List;

/**
 * A case that is ready to run. If its blocks are sampled, the operands have only a few of the N
 * columns, and the target puts those where the sampled blocks read.
 */
public record Trial(Computes computes, Sizes sizes, Operands operands, Setup setup) {
  public static final int SAMPLED_COLUMNS = 8;

  /** The least N from {@link #SAMPLED_COLUMNS} on that a format can have. */
  public static int sampledColumns(Format format) {
    return Math.ceilDiv(SAMPLED_COLUMNS, format.nStep()) * format.nStep();
  }

  /** The contract with its depth fixed, since a sampled product is narrower than N. */
  public static Contract contractAt(Contract contract, Sizes sizes) {
    Expression depth = contract.depth();
    return depth == null || !depth.uses('N')
        ? contract
        : contract.withDepth(
            Expression.parse(Long.toString(depth.evaluate(sizes.m(), sizes.k(), sizes.n()))));
  }

  public Product product() {
    return operands.product();
  }

  public List<Input> calls() {
    return operands.calls();
  }

  public Trial withCalls(List<Input> calls) {
    Contract contract = contractAt(computes.contract(), sizes);
    return new Trial(computes, sizes, Operands.of(product(), calls, contract), setup);
  }

  public Trial withContract(Contract contract) {
    return new Trial(computes.withContract(contract), sizes, operands, setup).withCalls(calls());
  }

  public Job job() {
    List<Job> earlier =
        setup.earlier().stream()
            .map(shape -> new Recipe(computes, shape, Values.plain(0), Setup.PLAIN).build().job())
            .toList();
    return new Job(computes, sizes, product(), calls(), setup, earlier);
  }

  public Ruling run(Runner runner, Allowance allowance) {
    var judge = new Judge(this);
    Outcome outcome = runner.run(job(), judge, allowance);
    return new Ruling(outcome, outcome.fault().flatMap(judge::mismatchBehind));
  }
}
