/**
 * Runs a block's decoded code a warp at a time. A set of lanes is an int, with a bit for each.
 *
 * <p>The code is a {@code Program} of {@code Routine}s, each cut into {@code Segment}s: some {@code
 * Op}s and then a {@code Control}. It holds no state, so all threads share it.
 *
 * <p>The state belongs to a {@code Worker}, one for each host thread. It runs {@code Cluster}s of
 * {@code Block}s of {@code Warp}s, whose {@code Frame}s hold the {@code Register}s.
 */
@NullMarked
package assay.simulator.internal.engine;

import org.jspecify.annotations.NullMarked;
