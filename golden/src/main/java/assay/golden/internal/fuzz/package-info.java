/** The search for a failing case, and the files that let one run again. */
@NullMarked
package assay.golden.internal.fuzz;

import org.jspecify.annotations.NullMarked;
