/** Buffers and variables as pages that know which of their bits are defined. */
@NullMarked
package assay.simulator.internal.memory;

import org.jspecify.annotations.NullMarked;
