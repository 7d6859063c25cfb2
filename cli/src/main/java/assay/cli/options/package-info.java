/** The options that several commands share, and the base classes that hold those of all. */
@NullMarked
package assay.cli.options;

import org.jspecify.annotations.NullMarked;
