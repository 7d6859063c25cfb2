package assay.simulator.internal.matrix;

import assay.simulator.internal.alu.Opcode;

/**
 * {@code wmma.load} and {@code wmma.store}.
 *
 * @param byRows whether the fragment's rows are contiguous in memory
 */
record FragmentTransfer(boolean isStore, Fragment fragment, boolean byRows)
    implements MatrixForm.Transfer {
  private static final String SPACE = " [global|shared|shared::cta] ";
  private static final String FACTOR = "wmma load a|b sync aligned row|col ";
  private static final String LOAD = "wmma load c sync aligned row|col ";
  private static final String STORE = "wmma store d sync aligned row|col ";
  private static final String K16 = "m16n16k16|m32n8k16|m8n32k16" + SPACE;

  static final String SYNTAX =
      (FACTOR + K16 + "f16|bf16|u8|s8\n")
          + (FACTOR + "m16n16k8" + SPACE + "tf32\n")
          + (FACTOR + "m8n8k4" + SPACE + "f64\n")
          + ("wmma load a sync aligned row m8n8k32" + SPACE + "u4|s4\n")
          + ("wmma load b sync aligned col m8n8k32" + SPACE + "u4|s4\n")
          + ("wmma load a sync aligned row m8n8k128" + SPACE + "b1\n")
          + ("wmma load b sync aligned col m8n8k128" + SPACE + "b1\n")
          + (LOAD + K16 + "f16|f32|s32\n")
          + (LOAD + "m16n16k8" + SPACE + "f32\n")
          + (LOAD + "m8n8k4" + SPACE + "f64\n")
          + (LOAD + "m8n8k32|m8n8k128" + SPACE + "s32\n")
          + (STORE + K16 + "f16|f32|s32\n")
          + (STORE + "m16n16k8" + SPACE + "f32\n")
          + (STORE + "m8n8k4" + SPACE + "f64\n")
          + (STORE + "m8n8k32|m8n8k128" + SPACE + "s32\n");

  static FragmentTransfer build(Opcode opcode) {
    Shape shape = Shape.of(opcode);
    Element element = Element.of(opcode.typeNames().getFirst());
    Fragment fragment =
        switch (opcode.choice("a", "b")) {
          case "a" -> Fragments.wmmaA(element, shape);
          case "b" -> Fragments.wmmaB(element, shape);
          default -> Fragments.accumulator(element, shape.m(), shape.n());
        };
    return new FragmentTransfer(
        opcode.has("store"), fragment, opcode.has("row") != opcode.has("b"));
  }

  @Override
  public int registerBits() {
    return fragment.element().registerBits();
  }

  @Override
  public int registers() {
    return fragment.registers();
  }

  @Override
  public int addressLanes() {
    return -1;
  }

  /** CUDA asks for 32 bytes, but the widest access that the hardware makes has 16. */
  @Override
  public int alignment() {
    return Math.min(16, defaultStride() * fragment.element().bits() / Byte.SIZE);
  }

  @Override
  public int strideMultiple() {
    return alignment() * Byte.SIZE / fragment.element().bits();
  }

  @Override
  public int defaultStride() {
    return byRows ? fragment.columns() : fragment.rows();
  }

  @Override
  public void forEachPiece(long[] addresses, long stride, Mover mover) {
    int bits = fragment.element().bits();
    int perRegister = fragment.element().perRegister();
    boolean wholeRegisters = perRegister == 1 || offset(0, 1, stride) == offset(0, 0, stride) + 1;
    int run = wholeRegisters ? perRegister : 1;
    for (int i = 0; i < registers() * perRegister; i += run) {
      for (int lane = 0; lane < Fragment.LANES; lane++) {
        long address = addresses[lane] + offset(lane, i, stride) * bits / Byte.SIZE;
        int first = i % perRegister * bits / Byte.SIZE;
        mover.move(lane, i / perRegister, first, run * bits / Byte.SIZE, address);
      }
    }
  }

  private long offset(int lane, int i, long stride) {
    int index = fragment.index(lane, i);
    int row = index / fragment.columns();
    int column = index % fragment.columns();
    return byRows ? row * stride + column : column * stride + row;
  }
}
