/** The safetensors container. */
@NullMarked
package assay.files.internal.safetensors;

import org.jspecify.annotations.NullMarked;
