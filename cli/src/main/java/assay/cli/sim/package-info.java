/** The command sim, and the backend of that name. */
@NullMarked
package assay.cli.sim;

import org.jspecify.annotations.NullMarked;
