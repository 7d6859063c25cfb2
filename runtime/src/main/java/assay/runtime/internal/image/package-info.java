/** The containers in which programs carry device code. */
@NullMarked
package assay.runtime.internal.image;

import org.jspecify.annotations.NullMarked;
