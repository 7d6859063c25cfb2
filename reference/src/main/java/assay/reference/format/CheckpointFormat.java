package assay.reference.format;

import assay.reference.Shape;
import assay.reference.format.part.Parts;

/** A scheme of Hugging Face checkpoints. Its parts are all that there is to know of it. */
public sealed interface CheckpointFormat extends Format
    permits GptqFormat, AwqFormat, BlockScaledFormat, CtIntFormat, CtNvfp4Format, BnbFormat {
  @Override
  default CheckpointWeights weights(Shape batch, int n, int k, Parts parts) {
    return new CheckpointWeights(this, batch, n, k, parts);
  }

  @Override
  default Layout layout() {
    return Layout.NK;
  }
}
