package assay.golden.internal.trial;

import assay.golden.Expected;
import assay.golden.Oracle;
import assay.golden.internal.generate.DisputedCode;
import assay.harness.Answer;
import assay.harness.Fault;
import assay.harness.Referee;
import assay.reference.Contract;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Tensor;
import java.util.BitSet;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Holds one trial's outputs against the oracle's, and remembers those that it found fault with. */
final class Judge implements Referee {
  private Trial trial;
  private @Nullable Mismatch mismatch;
  private String kind = "";

  Judge(Trial trial) {
    this.trial = trial;
  }

  /** A runner may report another fault in place of the one that was found here. */
  Optional<Mismatch> mismatchBehind(Fault fault) {
    return Optional.ofNullable(mismatch).filter(_ -> fault.kind().equals(kind));
  }

  @Override
  public Optional<Fault> judge(int call, Answer answer) {
    Tensor y = answer.y();
    if (!answer.unwritten().isEmpty()) {
      var found = new Mismatch(trial, call, y, answer.unwritten(), column -> column);
      String message = found.tally((int) y.count()) + " never written: " + found.places();
      return blame(Fault.UNWRITTEN_OUTPUT, message, found);
    }
    var all = new BitSet();
    all.set(0, (int) y.count());
    return judge(call, y, all, column -> column);
  }

  @Override
  public Optional<Fault> judgeSome(Tensor y, BitSet judged, IntUnaryOperator columns) {
    return judge(0, y, judged, columns);
  }

  private Optional<Fault> judge(int call, Tensor y, BitSet judged, IntUnaryOperator columns) {
    Expected expected = trial.operands().expected().get(call);
    var wrong = new BitSet();
    judged.stream()
        .filter(i -> expected.share(i, y.getDouble(i)) > 1)
        .filter(i -> Double.isFinite(y.getDouble(i)) || !mayBeNan(i))
        .forEach(wrong::set);
    if (wrong.isEmpty()) {
      var all = new Mismatch(trial, call, y, judged, columns);
      return expected
          .doubt(y, judged::get)
          .flatMap(doubt -> blame(Fault.IMPLAUSIBLE, doubt.figures(), all));
    }
    var found = new Mismatch(trial, call, y, wrong, columns);
    String message = found.tally(judged.cardinality()) + " wrong";
    if (wrong.cardinality() > 1 && wrong.cardinality() < judged.cardinality()) {
      message += " (" + found.places() + ")";
    }
    return blame(Fault.WRONG_RESULT, message + ": " + found.describe(found.worst()), found);
  }

  private boolean mayBeNan(int index) {
    return DisputedCode.isIn(trial.product().weights(), index % trial.product().n());
  }

  private Optional<Fault> blame(String what, String message, Mismatch found) {
    kind = what;
    mismatch = found;
    return Optional.of(Fault.of(what, message, found.call()));
  }

  @Override
  public boolean holdTo(Contract promised) {
    Contract drawn = trial.computes().contract();
    trial = promised.equals(drawn) ? trial : trial.withContract(promised);
    return promised.sums() == drawn.sums() && trial.operands().inRange();
  }

  @Override
  public Bounds boundsOf(Product product, Input input) {
    Contract contract = Trial.contractAt(trial.computes().contract(), trial.sizes());
    Expected expected = Oracle.of(product, contract).withThreads(1).expect(input);
    return new Bounds() {
      @Override
      public double bound(int index) {
        return expected.bound(index);
      }

      @Override
      public double share(int index, double actual) {
        return expected.share(index, actual);
      }
    };
  }
}
