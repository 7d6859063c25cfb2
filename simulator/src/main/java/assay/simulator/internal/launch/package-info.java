/** Runs a whole launch on the engine: its limits, its attempts, and which block goes when. */
@NullMarked
package assay.simulator.internal.launch;

import org.jspecify.annotations.NullMarked;
