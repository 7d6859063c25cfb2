/** Cases in one safetensors file: MLX's and Assay's own. */
@NullMarked
package assay.files.internal.cases;

import org.jspecify.annotations.NullMarked;
