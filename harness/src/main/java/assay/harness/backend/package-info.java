/** A Java backend as the thing under test. */
@NullMarked
package assay.harness.backend;

import org.jspecify.annotations.NullMarked;
