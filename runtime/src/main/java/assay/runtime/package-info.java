/** CUDA's host API on a checking device, for programs that are run as they are. */
@NullMarked
package assay.runtime;

import org.jspecify.annotations.NullMarked;
