/** The way to a program's process: the stand-in libraries, and the channel to them. */
@NullMarked
package assay.runtime.internal.link;

import org.jspecify.annotations.NullMarked;
