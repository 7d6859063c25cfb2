/**
 * The time model. {@link assay.simulator.internal.time.Sample} runs a few blocks, {@link
 * assay.simulator.internal.time.Demand} says what the whole launch asks of a GPU, and {@link
 * assay.simulator.internal.time.TimeModel} turns that into time.
 */
@NullMarked
package assay.simulator.internal.time;

import org.jspecify.annotations.NullMarked;
