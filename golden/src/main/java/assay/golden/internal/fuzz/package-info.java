/** The search for a failing case, its shrinking and its diagnosis. */
@NullMarked
package assay.golden.internal.fuzz;

import org.jspecify.annotations.NullMarked;
