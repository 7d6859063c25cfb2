/** Tells what a file or a folder holds, and hands it to the reader for that. */
@NullMarked
package assay.files.internal;

import org.jspecify.annotations.NullMarked;
