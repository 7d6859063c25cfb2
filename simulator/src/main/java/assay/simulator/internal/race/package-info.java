/**
 * Finds races by happens-before. Each byte remembers the accesses that a later one must be ordered
 * after, and each thread knows, by vector clocks, which accesses it is ordered after.
 */
@NullMarked
package assay.simulator.internal.race;

import org.jspecify.annotations.NullMarked;
