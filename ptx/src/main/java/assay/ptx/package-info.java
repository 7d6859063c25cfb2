/** PTX text to syntax. Nothing here knows what an instruction does. */
@NullMarked
package assay.ptx;

import org.jspecify.annotations.NullMarked;
