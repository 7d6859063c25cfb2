/** Modules, their functions, and launches. */
@NullMarked
package assay.runtime.internal.kernel;

import org.jspecify.annotations.NullMarked;
