/** An implementation in another process. */
@NullMarked
package assay.golden.internal.harness.worker;

import org.jspecify.annotations.NullMarked;
