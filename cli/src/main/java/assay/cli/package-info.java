/** The command line. Its interface is the commands, not these classes. */
@NullMarked
package assay.cli;

import org.jspecify.annotations.NullMarked;
