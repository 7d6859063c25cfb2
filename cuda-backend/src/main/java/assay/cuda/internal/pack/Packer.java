package assay.cuda.internal.pack;

import assay.reference.device.Argument;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Writes one product's weights in a form that kernels read. */
interface Packer {
  MemorySegment pack(Arena arena, int threads);

  /** The struct that describes them, once they are packed and lie at {@code address}. */
  Argument argument(long address);
}
