package assay.simulator.internal.matrix;

import assay.simulator.internal.alu.Opcode;

/** {@code ldmatrix} and {@code stmatrix}: 8 by 8 matrices, with one lane's address for each row. */
record RowTransfer(boolean isStore, int registers, boolean transposed)
    implements MatrixForm.Transfer {
  static final String SYNTAX =
      "ldmatrix|stmatrix sync aligned m8n8 x1|x2|x4 [trans] [shared|shared::cta] b16\n";

  static RowTransfer build(Opcode opcode) {
    return new RowTransfer(
        opcode.mnemonic().equals("stmatrix"),
        opcode.has("x4") ? 4 : opcode.has("x2") ? 2 : 1,
        opcode.has("trans"));
  }

  @Override
  public int registerBits() {
    return Integer.SIZE;
  }

  @Override
  public int addressLanes() {
    return -1 >>> (Fragment.LANES - 8 * registers);
  }

  @Override
  public int alignment() {
    return 16;
  }

  @Override
  public int defaultStride() {
    return 0;
  }

  @Override
  public int strideMultiple() {
    return 1;
  }

  @Override
  public void forEachPiece(long[] addresses, long stride, Mover mover) {
    for (int matrix = 0; matrix < registers; matrix++) {
      for (int lane = 0; lane < Fragment.LANES; lane++) {
        if (transposed) {
          int row = 8 * matrix + lane % 4 * 2;
          mover.move(lane, matrix, 0, 2, addresses[row] + lane / 4 * 2L);
          mover.move(lane, matrix, 2, 2, addresses[row + 1] + lane / 4 * 2L);
        } else {
          mover.move(lane, matrix, 0, 4, addresses[8 * matrix + lane / 4] + lane % 4 * 4L);
        }
      }
    }
  }
}
