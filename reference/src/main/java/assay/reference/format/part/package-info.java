/** The terms in which a format says where each of its numbers lies, and what it stands for. */
@NullMarked
package assay.reference.format.part;

import org.jspecify.annotations.NullMarked;
