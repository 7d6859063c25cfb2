/**
 * Simulated launches within a case, whoever makes them: their options, their cost and their paths.
 */
@NullMarked
package assay.harness.launch;

import org.jspecify.annotations.NullMarked;
