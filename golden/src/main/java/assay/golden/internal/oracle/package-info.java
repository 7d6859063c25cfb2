/** The float64 answer, and the bounds that a contract puts on it. */
@NullMarked
package assay.golden.internal.oracle;

import org.jspecify.annotations.NullMarked;
