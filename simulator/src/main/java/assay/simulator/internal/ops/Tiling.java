package assay.simulator.internal.ops;

import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.matrix.TiledProduct;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.simd.Warmup;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Moves the operands of a matrix instruction to and from its {@link TiledProduct}. */
final class Tiling {
  private final Supplier<@Nullable TiledProduct> source;
  private final Warmup warmup;
  private final int tiles;

  // Threads may race for these, and then each makes the same product.
  private @Nullable TiledProduct product;
  private boolean asked;

  /** The instruction has {@code tiles} times the sums of an {@code mma}. */
  Tiling(Operands in, int tiles, Supplier<@Nullable TiledProduct> source) {
    this.tiles = tiles;
    this.source = source;
    warmup = in.has("s32") ? Warmup.INTEGER_TILES : Warmup.FLOAT_TILES;
  }

  /** Null while the plain way is to be taken. */
  @Nullable TiledProduct product() {
    if (!warmup.isOver(tiles)) {
      return null;
    }
    if (!asked) {
      product = source.get();
      asked = true;
    }
    return product;
  }

  static boolean areDefined(Register[] registers, int[] slots) {
    int undefined = 0;
    for (int slot : slots) {
      undefined |= registers[slot].undefined;
    }
    return undefined == 0;
  }

  /** Puts the registers from {@code slots[first]} on into a tile, from {@code row} down. */
  static void pack(Register[] registers, int[] slots, int first, int[] order, int[] tile, int row) {
    for (int i = 0; i < order.length / Lanes.COUNT; i++) {
      long[] values = registers[slots[first + i]].values();
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        tile[order[i * Lanes.COUNT + lane] + row] = (int) values[lane];
      }
    }
  }

  /**
   * The same for {@code rows} rows in a page, or returns false if that has undefined bits.
   *
   * @param transposed whether elements go column by column, which only those of 16 bits can
   */
  static boolean pack(
      Page page, int rows, boolean transposed, int[] tile, int height, int firstRow) {
    if (page.undefined != null) {
      return false;
    }
    int words = page.bytes / Integer.BYTES / rows;
    for (int row = 0; row < rows; row++) {
      for (int word = 0; word < words; word++) {
        tile[word * height + firstRow + row] =
            (int)
                (transposed
                    ? page.get((2 * word * rows + row) * Short.BYTES, 0xffff)
                        | page.get(((2 * word + 1) * rows + row) * Short.BYTES, 0xffff)
                            << Short.SIZE
                    : page.get((row * words + word) * Integer.BYTES, -1));
      }
    }
    return true;
  }

  static void unpack(
      Warp warp, Register[] registers, int[] slots, int[] order, int[] tile, int row) {
    for (int i = 0; i < slots.length; i++) {
      Register target = registers[slots[i]];
      long[] values = target.open(warp, Lanes.ALL);
      for (int lane = 0; lane < Lanes.COUNT; lane++) {
        values[lane] = Integer.toUnsignedLong(tile[order[i * Lanes.COUNT + lane] + row]);
      }
      target.close(values, Lanes.ALL);
    }
  }
}
