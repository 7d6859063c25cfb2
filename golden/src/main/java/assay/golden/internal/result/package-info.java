/** What a run found, with the detail that only the report pages show. */
@NullMarked
package assay.golden.internal.result;

import org.jspecify.annotations.NullMarked;
