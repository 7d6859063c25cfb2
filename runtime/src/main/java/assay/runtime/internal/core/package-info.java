/** What every part of the runtime needs: CUDA's errors, the GPU's figures, and a way to report. */
@NullMarked
package assay.runtime.internal.core;

import org.jspecify.annotations.NullMarked;
