package assay.reference.format;

import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Parts;

/** Float weights: [..., N, K] or [..., K, N]. */
public record DenseWeights(Tensor values, Layout layout) implements Weights {
  public DenseWeights {
    Checks.floats("weight", values);
    Checks.matrices("weight", values.shape());
  }

  @Override
  public DenseFormat format() {
    return new DenseFormat(values.floatType(), layout);
  }

  @Override
  public Shape shape() {
    return values.shape();
  }

  @Override
  public Parts parts() {
    return Parts.NONE.with("weight", values);
  }

  @Override
  public int n() {
    return layout.n(values.shape());
  }

  @Override
  public int k() {
    return layout.k(values.shape());
  }
}
