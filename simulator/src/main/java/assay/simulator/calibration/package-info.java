/** The microbenchmarks that are timed on a GPU, and the fit of a device file to their times. */
@NullMarked
package assay.simulator.calibration;

import org.jspecify.annotations.NullMarked;
