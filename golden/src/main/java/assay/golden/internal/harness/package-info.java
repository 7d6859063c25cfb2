/** What the fuzzer can test: a kernel on a device, a worker process, a backend. */
@NullMarked
package assay.golden.internal.harness;

import org.jspecify.annotations.NullMarked;
