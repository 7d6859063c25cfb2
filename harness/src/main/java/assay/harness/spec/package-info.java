/** kernel.json, and the code that it names. */
@NullMarked
package assay.harness.spec;

import org.jspecify.annotations.NullMarked;
