/** The vocabulary that every module shares: numbers, tensors, products, contracts and backends. */
@NullMarked
package assay.reference;

import org.jspecify.annotations.NullMarked;
