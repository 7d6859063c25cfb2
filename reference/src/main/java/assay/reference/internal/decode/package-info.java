/** Reads any format as the same few arrays, so that nothing else needs to know the formats. */
@NullMarked
package assay.reference.internal.decode;

import org.jspecify.annotations.NullMarked;
