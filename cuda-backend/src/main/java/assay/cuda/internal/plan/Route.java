package assay.cuda.internal.plan;

/** A way to compute a product. */
public sealed interface Route {
  /** The routes that need no further description. */
  enum Fixed implements Route {
    DENSE_GEMV,
    STRIDED_GEMV,
    DENSE_GEMM,
    CUBLAS_GEMM,
    QUANTIZED_GEMM,
    DEQUANTIZE_THEN_GEMM,
    DEQUANTIZE_THEN_CUBLAS
  }

  /**
   * A launch of tiled.cu.
   *
   * @param tiles the tiles of 16 outputs that the entry gives a block
   * @param bands the bands of 8 rows that it gives a block
   * @param warps how many share K; a multiple of 4
   */
  record Tiled(String entry, int tiles, int bands, int warps) implements Route {
    static final String ONE_ROW = "one_row";
    static final int BAND = 8;
    private static final int SLOTS = 2;
    private static final int PARTIAL_PADDING = 4;

    public int rows() {
      return bands * BAND;
    }

    public int columns() {
      return tiles * TileFormat.TILE;
    }

    /** A warp's shared memory holds its records, and in the end its partial sums. */
    public int ringBytes(TileFormat format) {
      int partialSums = rows() * (columns() + PARTIAL_PADDING) * Float.BYTES;
      return Math.max(SLOTS * tiles * format.recordBytes(), partialSums);
    }
  }
}
