/** Operations with a scalar definition here and a Vector API twin that gives the same bits. */
@NullMarked
package assay.reference.internal.twin;

import org.jspecify.annotations.NullMarked;
