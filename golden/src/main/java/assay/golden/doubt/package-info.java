/** Why outputs that are within their worst-case bounds still do not pass. */
@NullMarked
package assay.golden.doubt;

import org.jspecify.annotations.NullMarked;
