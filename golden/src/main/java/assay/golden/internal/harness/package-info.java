/** A case, what it runs on, and what comes of it. */
@NullMarked
package assay.golden.internal.harness;

import org.jspecify.annotations.NullMarked;
