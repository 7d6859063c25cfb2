/** What the owner of a runtime hears of its programs, and how it steers their launches. */
@NullMarked
package assay.runtime.report;

import org.jspecify.annotations.NullMarked;
