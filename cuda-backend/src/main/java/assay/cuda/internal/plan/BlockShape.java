package assay.cuda.internal.plan;

/** The entries of tiled.cu for several rows, by the rows and columns that a block makes. */
enum BlockShape {
  BLOCK_8X16(1, 1, 1, 32, Modules.ALL),
  BLOCK_16X16(1, 2, 1, 16, Modules.ALL),
  BLOCK_16X32(2, 2, 1, 16, Modules.ALL),
  BLOCK_16X80(1, 2, 5, 20, Modules.WHOLE_STEPS),
  BLOCK_16X96(2, 2, 3, 12, Modules.WHOLE_STEPS),
  BLOCK_32X32(2, 4, 1, 8, Modules.ALL),
  BLOCK_32X64(2, 4, 2, 8, Modules.LARGE),
  BLOCK_32X96(3, 4, 2, 8, Modules.OTHER_LARGE),
  BLOCK_32X96_IN_THREES(2, 4, 3, 12, Modules.WHOLE_STEPS),
  BLOCK_64X96(3, 8, 2, 8, Modules.LARGE);

  /** Which modules have an entry. */
  private enum Modules {
    ALL,
    LARGE,
    WHOLE_STEPS,
    OTHER_LARGE
  }

  private static final int BAND = 8;
  private static final int SLOTS = 2;

  // An H100 multiprocessor's cycles in a step. They add up, since mma.sync holds up other work.
  private static final int DECODE_CYCLES = 30;
  private static final int BAND_CYCLES = 17;
  private static final int ROW_CYCLES = 3;

  private final int tiles;
  private final int bands;
  private final int members;
  private final int residentWarps;
  private final Modules modules;

  /** Each of a team's {@code members} warps makes {@code tiles} by {@code bands}. */
  BlockShape(int tiles, int bands, int members, int residentWarps, Modules modules) {
    this.tiles = tiles;
    this.bands = bands;
    this.members = members;
    this.residentWarps = residentWarps;
    this.modules = modules;
  }

  String entry() {
    return "block_" + rows() + "x" + columns();
  }

  int rows() {
    return bands * BAND;
  }

  int columns() {
    return members * tiles * RecordFormat.TILE;
  }

  int members() {
    return members;
  }

  boolean reads(TileFormat format) {
    return switch (modules) {
      case ALL -> true;
      case LARGE -> format.hasLargeBlocks();
      case WHOLE_STEPS -> format.hasWholeSteps();
      case OTHER_LARGE -> format.hasLargeBlocks() && !format.hasWholeSteps();
    };
  }

  /** Whether it has the registers to sum a whole step before scaling, where groups allow that. */
  boolean sumsWholeSteps() {
    return tiles * bands <= 12;
  }

  /** How many teams a multiprocessor has registers for. */
  int residentTeams() {
    return residentWarps / members;
  }

  /** A team's shared memory, which holds x and in the end its partial sums. */
  int ringBytes() {
    return SLOTS * rows() * RecordFormat.STEP * Short.BYTES;
  }

  int cyclesPerStep() {
    return members * tiles * (DECODE_CYCLES + bands * BAND_CYCLES) + rows() * ROW_CYCLES;
  }
}
