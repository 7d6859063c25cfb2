package assay.reference;

import assay.reference.format.Format;

/**
 * A product without its values: all that dispatch may look at.
 *
 * @param type the activation type
 * @param matrices how many weight matrices are stacked, as experts or a batch
 */
public record Signature(Format format, FloatType type, long matrices, int n, int k) {}
