/** Which work on the device is ordered with which, and what memory it used. */
@NullMarked
package assay.runtime.internal.order;

import org.jspecify.annotations.NullMarked;
