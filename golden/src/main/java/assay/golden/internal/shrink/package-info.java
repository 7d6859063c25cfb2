/** Makes a failing case small, and says what its fault depends on. */
@NullMarked
package assay.golden.internal.shrink;

import org.jspecify.annotations.NullMarked;
