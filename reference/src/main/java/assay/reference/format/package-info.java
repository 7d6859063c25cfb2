/** Weight formats as data, the weights stored in them, and their quantizers. */
@NullMarked
package assay.reference.format;

import org.jspecify.annotations.NullMarked;
