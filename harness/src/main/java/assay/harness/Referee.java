package assay.harness;

import assay.reference.Contract;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Tensor;
import java.util.BitSet;
import java.util.Optional;
import java.util.function.IntUnaryOperator;

/** Decides whether the outputs of one job's calls are right. */
public interface Referee {
  /** How far each output of a call, by its flat index, may be from the exact one. */
  interface Bounds {
    double bound(int index);

    /** The error as a share of the bound. */
    double share(int index, double actual);
  }

  /** Judges a whole y. */
  Optional<Fault> judge(int call, Answer answer);

  /**
   * Judges some outputs of a sampled job.
   *
   * @param columns for each of the job's columns, the one of the whole product that it stands for
   */
  Optional<Fault> judgeSome(Tensor y, BitSet judged, IntUnaryOperator columns);

  /** Judges by another contract from now on. False if the job's values do not suit that one. */
  boolean holdTo(Contract promised);

  /** For a runner's own control call, on other values of the job's shape. */
  Bounds boundsOf(Product product, Input input);
}
