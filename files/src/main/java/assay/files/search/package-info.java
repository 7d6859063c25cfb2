/** Finding models in folders, and single tensors in files of any kind. */
@NullMarked
package assay.files.search;

import org.jspecify.annotations.NullMarked;
