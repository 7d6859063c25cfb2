package assay.simulator.internal.ops;

import assay.simulator.internal.engine.Lanes;
import assay.simulator.internal.engine.Register;
import assay.simulator.internal.engine.Warp;
import assay.simulator.internal.memory.Origin;
import assay.simulator.internal.memory.Page;
import assay.simulator.internal.memory.Taint;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The elements of a matrix, row by row, and which of them are undefined. */
final class Tile {
  final long[] values;
  final int width;

  /** Null while all are defined. */
  private @Nullable Origin @Nullable [] origins;

  Tile(int rows, int width) {
    this.width = width;
    values = new long[rows * width];
  }

  /** Takes some rows from registers, which {@code layout} turns from words into elements. */
  void read(int firstRow, List<Register> registers, UnaryOperator<long[]> layout) {
    long[] words = new long[registers.size() * Lanes.COUNT];
    Origin origin = null;
    for (int i = 0; i < registers.size(); i++) {
      Register register = registers.get(i);
      System.arraycopy(register.values(), 0, words, i * Lanes.COUNT, Lanes.COUNT);
      origin = origin == null && register.undefined != 0 ? register.origin(Lanes.ALL) : origin;
    }
    long[] elements = layout.apply(words);
    System.arraycopy(elements, 0, values, firstRow * width, elements.length);
    if (origin != null) {
      Arrays.setAll(words, i -> registers.get(i / Lanes.COUNT).undefinedBits(i % Lanes.COUNT));
      long[] unknown = layout.apply(words);
      for (int i = 0; i < unknown.length; i++) {
        mark(firstRow * width + i, unknown[i] == 0 ? null : origin);
      }
    }
  }

  /** Takes some rows from packed elements, which go row by row or else column by column. */
  void read(int firstRow, int rows, Page page, int bits, boolean transposed) {
    long mask = -1L >>> -bits;
    long[] undefined = page.undefined;
    for (int row = 0, index = firstRow * width; row < rows; row++) {
      for (int column = 0; column < width; column++, index++) {
        int bit = (transposed ? column * rows + row : row * width + column) * bits;
        values[index] = page.words[bit >>> 6] >>> bit & mask;
        if (undefined != null && (undefined[bit >>> 6] >>> bit & mask) != 0) {
          mark(index, page.origin(bit >>> 3));
        }
      }
    }
  }

  boolean isDefined() {
    return origins == null;
  }

  /** Marks an element as undefined, unless {@code origin} is null. */
  void mark(int index, @Nullable Origin origin) {
    if (origin != null) {
      if (origins == null) {
        origins = new Origin[values.length];
      }
      origins[index] = origin;
    }
  }

  /** Marks the sums that a row of {@code a}, or of the transposed {@code b}, makes undefined. */
  void inherit(Tile a, Tile b) {
    for (int column = 0; !b.isDefined() && column < width; column++) {
      Origin origin = b.originOfRow(column);
      for (int index = column; origin != null && index < values.length; index += width) {
        mark(index, origin);
      }
    }
    for (int row = 0; !a.isDefined() && row < values.length / width; row++) {
      Origin origin = a.originOfRow(row);
      for (int column = 0; origin != null && column < width; column++) {
        mark(row * width + column, origin);
      }
    }
  }

  /** Fills a warp's registers. {@code layout} turns all elements into that warp's words. */
  void write(
      Warp warp, int firstRow, int rows, List<Register> registers, UnaryOperator<long[]> layout) {
    long[] words = layout.apply(values);
    for (int i = 0; i < registers.size(); i++) {
      long[] lanes = registers.get(i).open(warp, Lanes.ALL);
      System.arraycopy(words, i * Lanes.COUNT, lanes, 0, Lanes.COUNT);
      registers.get(i).close(lanes, Lanes.ALL);
    }
    Origin origin = null;
    for (int row = firstRow; origin == null && row < firstRow + rows; row++) {
      origin = originOfRow(row);
    }
    @Nullable Origin[] marks = origins;
    if (origin != null && marks != null) {
      long[] unknown = new long[values.length];
      Arrays.setAll(unknown, i -> marks[i] == null ? 0 : -1);
      long[] masks = layout.apply(unknown);
      for (int i = 0; i < masks.length; i++) {
        registers
            .get(i / Lanes.COUNT)
            .taint(i % Lanes.COUNT, masks[i] == 0 ? null : new Taint(masks[i], origin));
      }
    }
  }

  private @Nullable Origin originOfRow(int row) {
    for (int i = row * width; origins != null && i < (row + 1) * width; i++) {
      if (origins[i] != null) {
        return origins[i];
      }
    }
    return null;
  }
}
