/** NVIDIA's libraries. The only package that sees JCuda or native calls. */
@NullMarked
package assay.cuda.internal.driver;

import org.jspecify.annotations.NullMarked;
