/** The oracle's arithmetic and the probes. docs/correctness.md derives every term used here. */
@NullMarked
package assay.golden.internal;

import org.jspecify.annotations.NullMarked;
