/** Mapped files, JSON and messages, for every reader. */
@NullMarked
package assay.files.io;

import org.jspecify.annotations.NullMarked;
