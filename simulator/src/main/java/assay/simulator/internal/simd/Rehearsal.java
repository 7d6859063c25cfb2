package assay.simulator.internal.simd;

import assay.reference.simd.Species;
import java.util.concurrent.locks.LockSupport;

/**
 * Calls a vector routine until it is fast. The JIT compiler waits for thousands of calls, so most
 * have nothing to do. The others do a little, on operands that take each branch.
 */
final class Rehearsal implements Runnable {
  private static final int CALLS = 1024;
  private static final int CALLS_PER_WORKING_ONE = 64;

  /** Several times what a call's work takes once it is compiled, and far less than before. */
  private static final long FAST_NANOS = 200;

  private static final long MOST_NANOS = 30_000_000_000L;
  private static final long PAUSE_NANOS = 3_000_000;
  private static final int ROWS = Species.LANES;
  private static final FloatTiles.Encoding F16 = new FloatTiles.Encoding(16, 16, 10, -14, 0x7bff);

  private final Warmup routine;
  private final TileProduct noFloats = new FloatTiles(0, 0, 1, 1, F16, F16, 25, -133);
  private final TileProduct floats = new FloatTiles(ROWS, 1, 1, 1, F16, F16, 25, -133);
  private final TileProduct noIntegers = new IntegerTiles(0, 0, 0, Byte.SIZE, true, true);
  private final TileProduct integers = new IntegerTiles(ROWS, 1, 4, Byte.SIZE, true, false);
  private final Tiles tiles = new Tiles().fit(ROWS, 1, 4);
  private final long[] in = new long[ROWS];
  private final long[] out = new long[ROWS];

  Rehearsal(Warmup routine) {
    this.routine = routine;
  }

  @Override
  public void run() {
    for (long end = System.nanoTime() + MOST_NANOS; System.nanoTime() < end; ) {
      long least = Long.MAX_VALUE;
      long leastIdle = Long.MAX_VALUE;
      for (int i = 0; i < CALLS / CALLS_PER_WORKING_ONE; i++) {
        in[0] = i % 2;
        tiles.sums[0] = -(i % 2);
        long nanos = time(true);
        least = i % 2 == 0 ? Math.min(least, nanos) : least;
        leastIdle = Math.min(leastIdle, time(false));
        for (int idle = 2; idle < CALLS_PER_WORKING_ONE; idle++) {
          call(false);
        }
      }
      if (least - leastIdle < FAST_NANOS) {
        routine.finish();
        return;
      }
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  private long time(boolean works) {
    long start = System.nanoTime();
    call(works);
    return System.nanoTime() - start;
  }

  private void call(boolean works) {
    int count = works ? ROWS / 2 : 0;
    switch (routine) {
      case FUSE -> LaneVectors.fuse(in, in, in, out, count);
      case FLUSHING -> LaneVectors.hasTiny(in, in, in, in, count);
      case WIDEN -> LaneVectors.widen(in, out, count);
      case HALVES -> {
        LaneVectors.widen(in, out, count);
        LaneVectors.fuseToOdd(in, in, in, out, count);
        LaneVectors.toFloat(in, 0, out, count);
        LaneVectors.narrow(in, out, count);
      }
      case TO_FLOAT -> LaneVectors.toFloat(in, 0, out, count);
      case DOT -> LaneVectors.dot(in, -1, in, -1, in, out, count);
      case FLOAT_TILES -> (works ? floats : noFloats).multiply(tiles);
      case INTEGER_TILES -> (works ? integers : noIntegers).multiply(tiles);
    }
  }
}
