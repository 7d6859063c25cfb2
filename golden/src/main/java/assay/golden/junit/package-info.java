/** jqwik generators, JUnit 5 assertions and a conformance suite. Using it needs both libraries. */
@NullMarked
package assay.golden.junit;

import org.jspecify.annotations.NullMarked;
