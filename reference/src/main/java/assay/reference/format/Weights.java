package assay.reference.format;

import assay.reference.FloatType;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Parts;
import java.util.Map;

/** A weight matrix, or a stack of them, as its file stores it. Constructors validate the parts. */
public sealed interface Weights
    permits DenseWeights, NBitsWeights, MlxWeights, QdqWeights, GgufWeights, CheckpointWeights {
  Format format();

  /** The shape that the weights have once unpacked: batch axes, then the format's layout. */
  Shape shape();

  /** Its tensors, under the names of its format's parts. */
  Parts parts();

  /** What a case file must say beside the format's id, bits, group and layout. */
  default Map<String, String> attributes() {
    return Map.of();
  }

  /** The same, with the small-float codes that libraries disagree on read in this way. */
  default Weights withSpecialCodes(SpecialCodes reading) {
    return this;
  }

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
