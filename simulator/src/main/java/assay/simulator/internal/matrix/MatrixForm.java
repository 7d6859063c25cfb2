package assay.simulator.internal.matrix;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A warp-wide matrix instruction. All 32 lanes must execute it together.
 *
 * <p>Registers travel in flat arrays: lane {@code l} of the {@code r}-th register, counted in the
 * order in which the instruction writes them, is at {@code r * 32 + l}. Forms hold no state.
 */
public sealed interface MatrixForm {
  /** The width of each register: 64 for f64 fragments, else 32. */
  int registerBits();

  /** {@code mma}, {@code wmma.mma} and {@code movmatrix}: from registers to registers. */
  non-sealed interface Compute extends MatrixForm {
    int resultRegisters();

    /** How many registers each source operand has: A, B and C, or the one of movmatrix. */
    List<Integer> sourceRegisters();

    /** Fills {@code results}, a different array. Bits above a register's width are ignored. */
    void execute(long[] sources, long[] results);

    /**
     * Given a mask of the undefined bits of each source, marks every bit of the results that
     * depends on one of them, and clears the others.
     */
    void propagateUndefined(long[] sources, long[] results);

    /** A faster way for defined sources, if there is one. */
    default @Nullable TiledProduct tiled() {
      return null;
    }
  }

  /** {@code mma.sp}, whose last operand selects the lanes that hold the metadata. */
  interface Sparse extends Compute {
    int selectors();

    Sparse select(int selector);

    /** What is wrong with the metadata, or null. */
    @Nullable String fault(long[] sources);
  }

  /**
   * {@code ldmatrix}, {@code stmatrix}, {@code wmma.load} and {@code wmma.store}. The form says
   * which bytes go where; the caller accesses and checks the memory.
   */
  non-sealed interface Transfer extends MatrixForm {
    boolean isStore();

    int registers();

    /** A bit for each lane whose address operand is used. */
    int addressLanes();

    /** The bytes to which each of those addresses must be aligned. */
    int alignment();

    /** The stride of a wmma instruction that gives none, in elements; 0 if it takes no stride. */
    int defaultStride();

    /** The number of elements of which a stride must be a multiple, to keep every row aligned. */
    int strideMultiple();

    /**
     * Visits every piece of every register. The pieces of a load cover each register whole.
     *
     * @param addresses each lane's address operand
     * @param stride the stride operand, in elements
     */
    void forEachPiece(long[] addresses, long stride, Mover mover);
  }

  /** Moves one piece between memory and a register. */
  @FunctionalInterface
  interface Mover {
    /**
     * Moves {@code bytes} (1, 2, 4 or 8) between {@code address} and the lane's register, starting
     * at the register's byte {@code offset}.
     */
    void move(int lane, int register, int offset, int bytes, long address);
  }
}
