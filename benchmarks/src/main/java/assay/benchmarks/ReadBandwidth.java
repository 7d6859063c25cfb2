package assay.benchmarks;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/** The ceiling for a product that streams its weights: a loop that only reads as many bytes. */
final class ReadBandwidth implements Contender {
  private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
  private static final long VECTOR = INTS.vectorByteSize();
  private static final int CHUNK = 1 << 16;

  /** Several streams at once keep more loads in flight than one does. */
  private static final int STREAMS = 4;

  private final Arena arena = Arena.ofShared();
  private final MemorySegment memory;
  private final int[] sink = new int[INTS.length()];

  ReadBandwidth(long bytes) {
    memory = arena.allocate(bytes, CHUNK).fill((byte) 1);
  }

  @Override
  public void run() {
    long stream = memory.byteSize() / STREAMS;
    for (long at = 0; at < stream; at += CHUNK) {
      read(at, stream);
    }
  }

  private void read(long start, long stream) {
    ByteOrder order = ByteOrder.nativeOrder();
    IntVector sum = IntVector.fromArray(INTS, sink, 0);
    for (long at = start; at < start + CHUNK; at += VECTOR) {
      IntVector front =
          IntVector.fromMemorySegment(INTS, memory, at, order)
              .add(IntVector.fromMemorySegment(INTS, memory, at + stream, order));
      IntVector back =
          IntVector.fromMemorySegment(INTS, memory, at + 2 * stream, order)
              .add(IntVector.fromMemorySegment(INTS, memory, at + 3 * stream, order));
      sum = sum.add(front.add(back));
    }
    sum.intoArray(sink, 0);
  }

  @Override
  public void close() {
    arena.close();
  }
}
