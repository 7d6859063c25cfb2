/** Expressions in a product's sizes, as claims and launches use them. */
@NullMarked
package assay.files.formula;

import org.jspecify.annotations.NullMarked;
