package assay.reference.format;

/** Reads columns of [K, N] matrices a tile at a time, so that each cache line is fetched once. */
final class TransposedTile {
  private static final int WIDEST = 32;
  private static final int MOST_ELEMENTS = 1 << 20;

  interface Source {
    float element(long index);
  }

  private final Source source;
  private final int k;
  private final int n;
  private final int width;
  private float[] tile = new float[0];
  private long held = -1;

  TransposedTile(int k, int n, Source source) {
    this.source = source;
    this.k = k;
    this.n = n;
    width = Math.clamp(MOST_ELEMENTS / k, 1, Math.min(WIDEST, n));
  }

  void read(long matrix, int column, float[] target) {
    int first = column / width * width;
    // An odd pitch keeps the tile's columns out of each other's cache sets.
    int pitch = k | 17;
    if (held != matrix * n + first) {
      if (tile.length == 0) {
        tile = new float[width * pitch];
      }
      int count = Math.min(width, n - first);
      for (int row = 0; row < k; row++) {
        long start = (matrix * k + row) * n + first;
        for (int i = 0; i < count; i++) {
          tile[i * pitch + row] = source.element(start + i);
        }
      }
      held = matrix * n + first;
    }
    System.arraycopy(tile, (column - first) * pitch, target, 0, k);
  }
}
