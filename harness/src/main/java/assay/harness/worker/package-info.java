/** An implementation in another process. */
@NullMarked
package assay.harness.worker;

import org.jspecify.annotations.NullMarked;
