package assay.harness;

import assay.files.Computes;

/** A case, but for its values, that a target knows to run a variant of its own. */
public record Example(Computes computes, Sizes sizes, Setup setup) {}
