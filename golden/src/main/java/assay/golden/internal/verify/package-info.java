/** Judges a backend on a product's own weights. */
@NullMarked
package assay.golden.internal.verify;

import org.jspecify.annotations.NullMarked;
