/**
 * CUDA's functions by name: how each takes its arguments, and which part of the runtime does the
 * rest.
 */
@NullMarked
package assay.runtime.internal.api;

import org.jspecify.annotations.NullMarked;
