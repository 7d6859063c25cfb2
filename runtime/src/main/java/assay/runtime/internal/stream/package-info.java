/** Streams, events and graphs. Work runs when it is issued; these say what that order hides. */
@NullMarked
package assay.runtime.internal.stream;

import org.jspecify.annotations.NullMarked;
