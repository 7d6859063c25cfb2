package assay.simulator.internal.ops;

import assay.simulator.internal.engine.DirectPort;
import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.engine.Window;
import assay.simulator.internal.memory.Request;
import assay.simulator.internal.race.Access;

/**
 * An {@code ldmatrix} of sound and defined rows, as one access in which a lane reads its own row.
 */
final class RowLoad {
  private static final int ROWS = 8;
  private static final int WORDS = 4;
  private static final long LOW = 0xffffffffL;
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
    DirectPort port = warp.memory.direct;
    warp.clock.synchronize(Lanes.ALL, true);
    // Piece by piece, only the first half of each transposed register is counted.
    int counted = transposed ? lanes & EVEN_LANES : lanes;
    if (!port.loadShared(warp, request, base, address.offset(), lanes, counted)) {
      return false;
    }
    for (int i = 0; i < targets.length; i++) {
      Register target = registers[targets[i]];
      long[] values = target.open(warp, Lanes.ALL);
      if (transposed) {
        dealColumns(port.window, i * ROWS, values);
      } else {
        dealRows(port.window, i * ROWS, values);
      }
      target.close(values, Lanes.ALL);
    }
    warp.clock.synchronize(Lanes.ALL, true);
    return true;
  }

  private static void dealRows(Window rows, int firstRow, long[] values) {
    for (int row = 0; row < ROWS; row++) {
      long left = rows.word(firstRow + row, 0);
      long right = rows.word(firstRow + row, Long.BYTES);
      values[row * WORDS] = left & LOW;
      values[row * WORDS + 1] = left >>> Integer.SIZE;
      values[row * WORDS + 2] = right & LOW;
      values[row * WORDS + 3] = right >>> Integer.SIZE;
    }
  }

  private static void dealColumns(Window rows, int firstRow, long[] values) {
    for (int pair = 0; pair < WORDS; pair++) {
      for (int half = 0; half < 2; half++) {
        long upper = rows.word(firstRow + 2 * pair, half * Long.BYTES);
        long lower = rows.word(firstRow + 2 * pair + 1, half * Long.BYTES);
        for (int column = 0; column < WORDS; column++) {
          int shift = column * Short.SIZE;
          values[(half * WORDS + column) * WORDS + pair] =
              (upper >>> shift & 0xffff) | (lower >>> shift & 0xffff) << Short.SIZE;
        }
      }
    }
  }
}
