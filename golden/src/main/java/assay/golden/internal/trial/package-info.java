/** A case from its recipe to the ruling on its outputs. */
@NullMarked
package assay.golden.internal.trial;

import org.jspecify.annotations.NullMarked;
