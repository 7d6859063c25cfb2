package assay.simulator.internal.matrix;

/**
 * A {@code wgmma}'s description of a matrix in shared memory.
 *
 * <p>The matrix is made of lines: those of A's rows or B's columns, or if it is transposed, those
 * across them. Eight lines lie together, each as wide as the swizzle.
 */
public record Descriptor(long bits) {
  private static final int CHUNK = 16;
  private static final int LINES = 8;
  private static final int FIELD = (1 << 14) - 1;
  private static final int ADDRESSES = (1 << 18) - 1;

  /** The low 18 bits of the first element's address. */
  public int start() {
    return field(0);
  }

  /**
   * Where the 16-byte chunks of a part of the matrix lie, line by line, as distances from {@link
   * #start}.
   *
   * @param from the first byte of each line that is wanted
   */
  public int[] chunks(boolean transposed, int firstLine, int lines, int from, int bytes) {
    int mode = (int) (bits >>> 62);
    int width = mode == 0 ? CHUNK : 256 >> mode;
    boolean swapped = transposed && mode == 0;
    int along = field(swapped ? 32 : 16);
    int down = field(swapped ? 16 : 32);
    int phase = (int) (bits >>> 49) & 7;
    int[] chunks = new int[lines * bytes / CHUNK];
    int count = 0;
    for (int line = firstLine; line < firstLine + lines; line++) {
      for (int at = from; at < from + bytes; at += CHUNK) {
        int address =
            start() + line / LINES * down + line % LINES * width + at / width * along + at % width;
        int swizzled = address ^ (((address >> 7) - phase) * CHUNK & (width - 1));
        chunks[count++] = (swizzled & ADDRESSES) - start();
      }
    }
    return chunks;
  }

  private int field(int shift) {
    return ((int) (bits >>> shift) & FIELD) * CHUNK;
  }
}
