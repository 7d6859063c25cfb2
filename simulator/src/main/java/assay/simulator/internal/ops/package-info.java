/** Decodes statements into instructions for the engine. Each family lists the syntax it accepts. */
@NullMarked
package assay.simulator.internal.ops;

import org.jspecify.annotations.NullMarked;
