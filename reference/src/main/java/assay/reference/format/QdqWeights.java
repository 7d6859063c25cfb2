package assay.reference.format;

import assay.reference.Shape;

/** A DequantizeLinear's inputs as the weights of a product. */
public final class QdqWeights implements Weights {
  private final LinearQuantized quantized;
  private final QdqFormat format;

  public QdqWeights(LinearQuantized quantized, Layout layout) {
    Shape shape = quantized.codes().shape();
    Checks.matrices("the quantized weight", shape);
    int group = (int) quantized.run(shape.rank() - (layout == Layout.NK ? 1 : 2));
    this.quantized = quantized;
    format =
        new QdqFormat(quantized.codes().dtype(), group, quantized.zeroPoints() != null, layout);
  }

  public LinearQuantized quantized() {
    return quantized;
  }

  @Override
  public QdqFormat format() {
    return format;
  }

  @Override
  public Shape shape() {
    return quantized.codes().shape();
  }
}
