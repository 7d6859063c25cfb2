/** A process's allocations, the copies between them, and the races on them. */
@NullMarked
package assay.runtime.internal.memory;

import org.jspecify.annotations.NullMarked;
