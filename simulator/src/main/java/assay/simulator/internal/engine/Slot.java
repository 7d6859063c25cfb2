package assay.simulator.internal.engine;

/** What a routine keeps at one index of its frames' registers. Every operand is such an index. */
public sealed interface Slot {
  /** The index of the constant 0, which stands in for operands that an instruction lacks. */
  int ZERO = 0;

  int bits();

  /**
   * One or more registers that the PTX declares.
   *
   * @param fleeting whether its values are used only within the segment that writes them
   */
  record Declared(String name, int bits, boolean fleeting) implements Slot {}

  /** An immediate, or the address of a variable or function. */
  record Constant(Register register) implements Slot {
    @Override
    public int bits() {
      return register.bits;
    }
  }

  /** A register such as {@code %tid.x}. */
  record Special(SpecialRegister register, int bits) implements Slot {}

  /** An address in a packed layout of shared memory, to which the block's rank is added. */
  record Shared(long address, int bits) implements Slot {}

  /** The address of a variable on the stack: the frame's start plus {@code offset}. */
  record Stack(long offset, int bits) implements Slot {}
}
