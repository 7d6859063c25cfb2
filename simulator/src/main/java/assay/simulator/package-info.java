/** Runs PTX on the CPU as an H100 would, and checks it while it runs. */
@NullMarked
package assay.simulator;

import org.jspecify.annotations.NullMarked;
