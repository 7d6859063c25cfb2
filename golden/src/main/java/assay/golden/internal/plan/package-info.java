/** Chooses each case from the seed and from what earlier cases cost and reached. */
@NullMarked
package assay.golden.internal.plan;

import org.jspecify.annotations.NullMarked;
