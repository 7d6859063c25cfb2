package assay.cuda.internal.pack;

import java.util.Arrays;

/** A table of floats read backwards: from a value to a code that has it. */
final class CodeFinder {
  static final int NONE = -1;

  private static final int SLOT_BITS = 12;
  private static final int SCATTER = 0x9e3779b1;

  private final float[] table;
  private final short[] slots = new short[1 << SLOT_BITS];

  /** NaN is never found, and a zero is found with either sign. */
  CodeFinder(float[] table) {
    this.table = table;
    Arrays.fill(slots, (short) NONE);
    for (int code = table.length - 1; code >= 0; code--) {
      slots[slotOf(table[code])] = (short) code;
    }
  }

  int find(float value) {
    return slots[slotOf(value)];
  }

  private int slotOf(float value) {
    int slot = (Float.floatToRawIntBits(value + 0f) * SCATTER) >>> (Integer.SIZE - SLOT_BITS);
    while (slots[slot] != NONE && table[slots[slot]] != value) {
      slot = (slot + 1) % slots.length;
    }
    return slot;
  }
}
