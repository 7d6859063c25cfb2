/** NumPy's file for one array. */
@NullMarked
package assay.files.internal.npy;

import org.jspecify.annotations.NullMarked;
