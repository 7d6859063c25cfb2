/**
 * The pages that {@code --report} writes: one file each, with no script and no outside request.
 * Long tables and listings are cut, worst first, and faulting lines always show.
 */
@NullMarked
package assay.cli.report;

import org.jspecify.annotations.NullMarked;
