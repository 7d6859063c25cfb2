/** The pages that {@code --report} writes. docs/reports.md says what is on each. */
@NullMarked
package assay.cli.report;

import org.jspecify.annotations.NullMarked;
