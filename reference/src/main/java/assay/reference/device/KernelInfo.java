package assay.reference.device;

import java.util.List;

/**
 * What the PTX says about a kernel and the functions that it calls.
 *
 * @param parameterBytes the size of each parameter
 * @param staticSharedBytes shared memory that the kernel declares with a size
 * @param constants the distinct integer literals among its operands and address offsets, ascending
 */
public record KernelInfo(
    List<Integer> parameterBytes,
    long staticSharedBytes,
    List<Long> constants,
    List<Instruction> instructions) {
  public KernelInfo {
    parameterBytes = List.copyOf(parameterBytes);
    constants = List.copyOf(constants);
    instructions = List.copyOf(instructions);
  }

  /**
   * One instruction of the PTX.
   *
   * @param opcode with its modifiers, as in {@code ld.global.u16}
   * @param guarded whether it has a predicate; a guarded {@code bra} is a conditional branch
   * @param drawsTicket whether it is an atomic that counts, and the count that it returns is used
   */
  public record Instruction(
      CodeLine line, String opcode, Category category, boolean guarded, boolean drawsTicket) {}

  /** The classes by which instructions are counted. */
  public enum Category {
    /** Integer, bit and predicate arithmetic. */
    INTEGER,
    /** Arithmetic in 16-bit and 32-bit floats. */
    FLOAT,
    DOUBLE,
    /** Division, roots and transcendental functions. */
    SPECIAL,
    CONVERT,
    /** Moves, and loads of parameters and constants. */
    MOVE,
    GLOBAL_MEMORY,
    SHARED_MEMORY,
    LOCAL_MEMORY,
    /** Loads and stores whose address decides the space. */
    GENERIC_MEMORY,
    ATOMIC,
    /** Shuffles, votes and other exchanges within a warp. */
    WARP,
    MATRIX,
    /** Barriers, fences and waits. */
    SYNCHRONIZE,
    CONTROL
  }
}
