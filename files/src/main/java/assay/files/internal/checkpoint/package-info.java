/** mlx-lm and Hugging Face model folders. */
@NullMarked
package assay.files.internal.checkpoint;

import org.jspecify.annotations.NullMarked;
