/** Mapped files, JSON and messages, for every reader. */
@NullMarked
package assay.files.internal.io;

import org.jspecify.annotations.NullMarked;
