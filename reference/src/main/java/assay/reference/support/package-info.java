/** Threads, temporary files and outputs, for Assay's other modules. */
@NullMarked
package assay.reference.support;

import org.jspecify.annotations.NullMarked;
