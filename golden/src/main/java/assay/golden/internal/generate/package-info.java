/** The seeded generators of shapes and values, which the fuzzer and the jqwik API share. */
@NullMarked
package assay.golden.internal.generate;

import org.jspecify.annotations.NullMarked;
