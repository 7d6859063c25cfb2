/** What commands print, as text and as JSON, and their exit codes. */
@NullMarked
package assay.cli.output;

import org.jspecify.annotations.NullMarked;
