package assay.simulator.internal.memory;

/** The undefined bits of one lane's value. */
public record Taint(long bits, Origin origin) {}
