/** Not part of the API: anything here and below may change in any release. */
@NullMarked
package assay.reference.internal;

import org.jspecify.annotations.NullMarked;
