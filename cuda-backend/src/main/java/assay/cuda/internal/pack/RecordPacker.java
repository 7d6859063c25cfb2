package assay.cuda.internal.pack;

import assay.cuda.internal.plan.RecordFormat;
import assay.cuda.internal.plan.Repacking;
import assay.reference.format.Weights;
import assay.reference.support.Workers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** What all forms of records share; see codes.cuh. */
abstract class RecordPacker implements Packer {
  static final int WARP = 32;
  static final int HALF_TILE = RecordFormat.TILE / 2;

  /** Smaller products take less time than waking a thread does. */
  private static final int RECORDS_PER_THREAD = 64;

  final Weights weights;
  final Repacking repacking;
  final int tiles;
  final int steps;

  private final int headerBytes;

  /** Each matrix's records follow {@code headerBytes} of its own. */
  RecordPacker(Weights weights, Repacking repacking, int headerBytes) {
    this.weights = weights;
    this.repacking = repacking;
    this.headerBytes = headerBytes;
    tiles = Math.ceilDiv(weights.n(), RecordFormat.TILE);
    steps = repacking.order().steps();
  }

  /** Writes a lane's codes in the record of one step. */
  abstract void writeCodes(Tile tile, int step, int lane, ByteBuffer records);

  /** Writes what follows the codes in each of a tile's records. */
  abstract void writeFactors(Tile tile, ByteBuffer records);

  void writeHeader(long matrix, ByteBuffer header) {}

  @Override
  public final MemorySegment pack(Arena arena, int threads) {
    long matrices = weights.batch().count();
    long tileBytes = (long) steps * repacking.format().recordBytes();
    long matrixBytes = headerBytes + tiles * tileBytes;
    MemorySegment data = arena.allocate(matrices * matrixBytes);
    for (long matrix = 0; matrix < matrices; matrix++) {
      writeHeader(matrix, slice(data, matrix * matrixBytes, headerBytes));
    }
    Workers.run(
        Math.clamp(matrices * tiles * steps / RECORDS_PER_THREAD, 1, threads),
        matrices * tiles,
        () -> {
          var tile = new Tile(weights, repacking);
          return task -> {
            tile.read(task / tiles, (int) (task % tiles) * RecordFormat.TILE);
            long start = tile.matrix * matrixBytes + headerBytes + task % tiles * tileBytes;
            write(tile, slice(data, start, tileBytes));
          };
        });
    return data;
  }

  /** Writes a tile's records, one for each step, into zeros. */
  private void write(Tile tile, ByteBuffer records) {
    for (int step = 0; step < steps; step++) {
      for (int lane = 0; lane < WARP; lane++) {
        writeCodes(tile, step, lane, records);
      }
    }
    writeFactors(tile, records);
  }

  /** Where a word of a lane's codes lies in its record. */
  static int wordOffset(int bits, int lane, int word) {
    return Integer.BYTES
        * (bits % 2 == 0
            ? 4 * (word / 4 * WARP + lane) + word % 4
            : 2 * (word / 2 * WARP + lane) + word % 2);
  }

  private static ByteBuffer slice(MemorySegment data, long start, long bytes) {
    return data.asSlice(start, bytes).asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
  }
}
