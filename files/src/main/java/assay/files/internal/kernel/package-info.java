/** The parts of kernel.json. */
@NullMarked
package assay.files.internal.kernel;

import org.jspecify.annotations.NullMarked;
