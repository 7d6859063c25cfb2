/** Not API. */
@NullMarked
package assay.cuda.internal;

import org.jspecify.annotations.NullMarked;
