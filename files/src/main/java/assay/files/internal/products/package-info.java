/** What the readers share in turning tensors into entries. */
@NullMarked
package assay.files.internal.products;

import org.jspecify.annotations.NullMarked;
