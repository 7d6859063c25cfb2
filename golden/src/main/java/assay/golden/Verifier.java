package assay.golden;

import assay.golden.internal.verify.Rounds;
import assay.reference.Backend;
import assay.reference.Input;
import assay.reference.Product;
import java.util.List;

/**
 * Runs a product's stored weights on a backend and judges every output. Beside each ordinary input
 * it sends sparse probes, whose bounds are tight enough to show one wrong term at any K.
 */
public final class Verifier {
  private final Rounds rounds;

  /** The oracle uses up to {@code threads}; the results do not depend on that. */
  public Verifier(Backend backend, long seed, int threads) {
    rounds = new Rounds(backend, seed, threads);
  }

  /** Returns one result for each stored input, then one for each M in {@code seededRows}. */
  public List<Verification> verify(Product product, List<Input> stored, List<Integer> seededRows) {
    return List.copyOf(rounds.verify(product, stored, seededRows));
  }
}
