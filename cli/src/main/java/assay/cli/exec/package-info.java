/** The command that runs a program with the simulator as its GPU. */
@NullMarked
package assay.cli.exec;

import org.jspecify.annotations.NullMarked;
