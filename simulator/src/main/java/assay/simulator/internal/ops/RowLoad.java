package assay.simulator.internal.ops;

import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.MemoryPort;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.race.Access;

/**
 * An {@code ldmatrix} of sound and defined rows, as one access in which a lane reads its own row.
 */
final class RowLoad {
  private static final int ROWS = 8;
  private static final int WORDS = 4;
  private static final int EVEN_LANES = 0x55555555;

  private final Request request;
  private final Operands.Address address;
  private final int[] targets;
  private final int lanes;
  private final boolean transposed;

  RowLoad(Operands in, Operands.Address address, int[] targets, int lanes) {
    request =
        Request.plain(in.site.instruction(), in.space(), Access.Mode.READ, Integer.BYTES, WORDS);
    this.address = address;
    this.targets = targets;
    this.lanes = lanes;
    transposed = in.has("trans");
  }

  /** Returns false if the rows must go piece by piece. */
  boolean attempt(Warp warp, Register[] registers) {
    Register base = registers[address.slot()];
    if ((base.undefined & lanes) != 0) {
      return false;
    }
    MemoryPort memory = warp.memory;
    warp.clock.synchronize(Lanes.ALL, true);
    memory.aim(base, address.offset(), request.space());
    // Piece by piece, only the first half of each transposed register is counted.
    if (!memory.loadRows(warp, request, lanes, transposed ? lanes & EVEN_LANES : lanes)) {
      return false;
    }
    for (int i = 0; i < targets.length; i++) {
      Register target = registers[targets[i]];
      long[] values = target.open(warp, Lanes.ALL);
      for (int word = 0; word < WORDS; word++) {
        if (transposed) {
          dealColumns(memory.payload.values[word], i * ROWS, values, word);
        } else {
          dealRows(memory.payload.values[word], i * ROWS, values, word);
        }
      }
      target.close(values, Lanes.ALL);
    }
    warp.clock.synchronize(Lanes.ALL, true);
    return true;
  }

  private static void dealRows(long[] words, int firstRow, long[] values, int word) {
    for (int row = 0; row < ROWS; row++) {
      values[row * WORDS + word] = words[firstRow + row];
    }
  }

  private static void dealColumns(long[] words, int firstRow, long[] values, int word) {
    for (int pair = 0; pair < WORDS; pair++) {
      long upper = words[firstRow + 2 * pair];
      long lower = words[firstRow + 2 * pair + 1];
      values[word * ROWS + pair] = (upper & 0xffff) | (lower & 0xffff) << Short.SIZE;
      values[word * ROWS + WORDS + pair] = upper >>> Short.SIZE | (lower & 0xffff0000L);
    }
  }
}
