/** Calling the thing under test. Nothing here knows what the right outputs are. */
@NullMarked
package assay.harness;

import org.jspecify.annotations.NullMarked;
