/** Dispatch: pure functions from shapes and formats to kernels. */
@NullMarked
package assay.cuda.internal.plan;

import org.jspecify.annotations.NullMarked;
