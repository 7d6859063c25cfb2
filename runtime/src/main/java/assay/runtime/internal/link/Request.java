package assay.runtime.internal.link;

/**
 * A call that a stand-in has forwarded.
 *
 * @param posted whether the program has gone on without waiting for a result
 * @param version 12 or 13 for the runtime and cuBLAS, and 0 for the driver
 * @param words the six argument registers, and then the stack
 * @param frames return addresses, the innermost first
 */
@SuppressWarnings("ArrayRecordComponent")
public record Request(
    String name, boolean posted, int version, long thread, long[] words, long[] frames) {}
