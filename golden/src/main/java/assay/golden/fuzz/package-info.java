/** Searches for an input on which a kernel, a worker process or a backend is wrong. */
@NullMarked
package assay.golden.fuzz;

import org.jspecify.annotations.NullMarked;
