/** The GGUF container. */
@NullMarked
package assay.files.internal.gguf;

import org.jspecify.annotations.NullMarked;
