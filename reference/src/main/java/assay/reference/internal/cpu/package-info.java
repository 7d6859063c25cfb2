/** The CPU products: a scalar definition, and its twin on repacked weights. */
@NullMarked
package assay.reference.internal.cpu;

import org.jspecify.annotations.NullMarked;
