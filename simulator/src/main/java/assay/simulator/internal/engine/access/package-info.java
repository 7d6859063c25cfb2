/** A warp's loads, stores and atomics: where they land, what is wrong with them, and their cost. */
@NullMarked
package assay.simulator.internal.engine.access;

import org.jspecify.annotations.NullMarked;
