package assay.simulator.internal.engine;

import assay.simulator.internal.memory.Origin;

/** The undefined bits of one lane's value. */
public record Taint(long bits, Origin origin) {}
