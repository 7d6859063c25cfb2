/** The command fuzz. */
@NullMarked
package assay.cli.fuzz;

import org.jspecify.annotations.NullMarked;
