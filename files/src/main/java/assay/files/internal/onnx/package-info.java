/** ONNX models and their test data. */
@NullMarked
package assay.files.internal.onnx;

import org.jspecify.annotations.NullMarked;
