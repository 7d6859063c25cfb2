package assay.simulator.internal.matrix;

import java.util.Arrays;

/**
 * Which element of a matrix lies in which bits of a warp's registers.
 *
 * <p>B is held transposed, so that its rows run along k as those of A do. Where several registers
 * hold the same element, the first one counts.
 */
final class Fragment {
  static final int LANES = 32;

  /** Gives the row-major index of a lane's {@code i}-th element, counted across its registers. */
  @FunctionalInterface
  interface Layout {
    int index(int lane, int i);
  }

  private final Element element;
  private final int rows;
  private final int columns;
  private final int registers;
  private final Layout layout;

  /** For each element, its word in the flat registers times 64, plus its first bit. */
  private final int[] places;

  Fragment(Element element, int rows, int columns, int registers, Layout layout) {
    this.element = element;
    this.rows = rows;
    this.columns = columns;
    this.registers = registers;
    this.layout = layout;
    places = new int[rows * columns];
    int perRegister = element.perRegister();
    for (int i = registers * perRegister - 1; i >= 0; i--) {
      for (int lane = 0; lane < LANES; lane++) {
        int word = i / perRegister * LANES + lane;
        places[layout.index(lane, i)] = word * Long.SIZE + i % perRegister * element.bits();
      }
    }
  }

  Element element() {
    return element;
  }

  int rows() {
    return rows;
  }

  int columns() {
    return columns;
  }

  int registers() {
    return registers;
  }

  int index(int lane, int i) {
    return layout.index(lane, i);
  }

  /**
   * For each word of the registers that count, its index in {@link Tiles} of {@code height} rows. A
   * word must hold neighbours in a row, the first lowest.
   */
  int[] order(int height) {
    int each = element.perRegister();
    int[] order = new int[places.length / each];
    for (int i = 0; i < places.length; i += each) {
      order[places[i] >>> 6] = i % columns / each * height + i / columns;
    }
    return order;
  }

  /** The bits of every element, where this fragment's registers start at word {@code start}. */
  long[] read(long[] words, int start) {
    long mask = -1L >>> -element.bits();
    long[] elements = new long[places.length];
    for (int i = 0; i < elements.length; i++) {
      elements[i] = words[start + (places[i] >>> 6)] >>> places[i] & mask;
    }
    return elements;
  }

  /** Replaces the registers at the start of {@code words}. */
  void write(long[] elements, long[] words) {
    long mask = -1L >>> -element.bits();
    Arrays.fill(words, 0, registers * LANES, 0);
    for (int i = 0; i < elements.length; i++) {
      words[places[i] >>> 6] |= (elements[i] & mask) << places[i];
    }
  }
}
