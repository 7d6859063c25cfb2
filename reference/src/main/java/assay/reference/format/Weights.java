package assay.reference.format;

import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;

/** A weight matrix, or a stack of them, as its file stores it. Constructors validate the parts. */
public sealed interface Weights
    permits DenseWeights, NBitsWeights, MlxWeights, QdqWeights, GgufWeights {
  Format format();

  /** The shape that the weights have once unpacked: batch axes, then the format's layout. */
  Shape shape();

  /** The axes that stack matrices; none for a single matrix. */
  default Shape batch() {
    return shape().dropLast(2);
  }

  default int n() {
    return format().layout().n(shape());
  }

  default int k() {
    return format().layout().k(shape());
  }

  /** The weights as floats of {@link #shape}, rounded as the format's own library rounds them. */
  default Tensor dequantize(FloatType type) {
    return Dequantizer.dequantize(this, type);
  }
}
