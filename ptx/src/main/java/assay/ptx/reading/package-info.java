/** What can be read from a module without running it. */
@NullMarked
package assay.ptx.reading;

import org.jspecify.annotations.NullMarked;
