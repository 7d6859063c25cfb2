/** The host side of each kernel: what it is given, and how it is launched. */
@NullMarked
package assay.cuda.internal.run;

import org.jspecify.annotations.NullMarked;
