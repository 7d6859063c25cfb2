/** Models, cases, tensors and kernel descriptions, read from and written to files. */
@NullMarked
package assay.files;

import org.jspecify.annotations.NullMarked;
