package assay.reference.internal.cpu;

import static assay.reference.simd.Lines.COLUMNS;
import static assay.reference.simd.Lines.LINE;
import static assay.reference.simd.Lines.ORDER;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import assay.reference.FloatType;
import assay.reference.format.Elements;
import assay.reference.format.SmallFloats;
import assay.reference.format.part.Encoding;
import assay.reference.internal.cpu.simd.AcrossKernels;
import assay.reference.internal.cpu.simd.Int8Kernels;
import assay.reference.internal.cpu.simd.Strip;
import assay.reference.internal.cpu.simd.Strip.Kind;
import assay.reference.internal.cpu.simd.Strip.Lanes;
import assay.reference.internal.cpu.simd.TableKernels;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One thread's share of the repacking. Whatever it leaves unwritten is zero. */
final class Packer {
  private static final ValueLayout.OfInt WORD = JAVA_INT_UNALIGNED.withOrder(ORDER);
  private static final ValueLayout.OfFloat FLOAT = JAVA_FLOAT_UNALIGNED.withOrder(ORDER);

  private final Runs runs;
  private final MemorySegment memory;
  private final Strip strip;
  private final @Nullable Strip offsets;
  private final Lanes lanes;
  private final int[] words;
  private final float steps;
  private final int lowest;
  private final int middle;

  /** The bits of the panel's elements, in the order in which they first came. */
  private final int[] table = new int[TableKernels.ENTRIES];

  private int entries;

  /** Whether the lanes have held everything so far. */
  private boolean fits = true;

  Packer(Runs runs, PanelLayout layout, MemorySegment memory) {
    this.runs = runs;
    this.memory = memory;
    strip = layout.weights();
    offsets = layout.offsets();
    lanes = strip.lanes();
    words = new int[(int) strip.words()];
    middle = runs.quantizesX ? Int8Kernels.MIDDLE : 0;
    steps = 1 / strip.unit();
    lowest = runs.range instanceof Elements.Grid grid ? grid.lowest() : 0;
  }

  /** Fills the panel at byte {@code start}, or returns false if the weights need wider lanes. */
  boolean pack(long matrix, int first, int columns, long start) {
    entries = 0;
    for (int i = 0; i < columns; i++) {
      if (lanes.kind() == Kind.ACROSS) {
        runs.column.read(matrix, first + i);
        encode();
        Arrays.fill(runs.scales, 1);
        if (i % (COLUMNS / 2) == 0) {
          storeFactorsOfTerms(
              start + strip.extras() + (i == 0 ? 0 : AcrossKernels.SECOND * Float.BYTES));
        }
      } else if (!runs.readStream(matrix, first + i, lanes.bits(), words)) {
        runs.read(matrix, first + i);
        encode();
      }
      fits &= !anyNotFinite() && !anyZeroBeyondLanes();
      store(start + (long) i * Integer.BYTES);
    }
    for (int i = 0; lanes == Lanes.TABLE && i < COLUMNS; i++) {
      memory.set(WORD, start + strip.extras() + (long) i * Integer.BYTES, table[i % table.length]);
    }
    return fits;
  }

  private void encode() {
    int bits = lanes.bits();
    Arrays.fill(words, 0);
    for (int k = 0, end = runs.terms(); k < end; k++) {
      float element = runs.elements[k];
      int field =
          switch (lanes) {
            case CODES4, CODES8, ACROSS4, ACROSS8 -> code(element);
            case TABLE -> entry(element);
            // The encoder stops one short of the last code, which is 480 or NaN.
            case E4M3 ->
                Encoding.E4m3.nearest(element)
                    + (Math.abs(element) <= SmallFloats.E4M3_MAX ? 0 : 1);
            case F16 -> FloatType.F16.encode(element);
            case BF16 -> upperHalf(element);
            case F32 -> FloatType.F32.encode(element - runs.zeros[k / runs.length]);
          };
      words[k * bits / Integer.SIZE] |= field << (k * bits % Integer.SIZE);
    }
  }

  private int code(float element) {
    return (int) (element * steps) - lowest;
  }

  private int entry(float element) {
    int bits = Float.floatToRawIntBits(element);
    // With no early exit there is no branch to mispredict.
    int matches = 0;
    for (int i = 0; i < TableKernels.ENTRIES; i++) {
      int difference = table[i] ^ bits;
      matches |= ((difference - 1) & ~difference) >>> (Integer.SIZE - 1) << i;
    }
    int found = Integer.numberOfTrailingZeros(matches);
    if (found < entries) {
      return found;
    }
    // Padding reads the first entry and multiplies it by zero.
    if (entries == table.length || !Float.isFinite(element)) {
      fits = false;
      return 0;
    }
    table[entries] = bits;
    return entries++;
  }

  private int upperHalf(float element) {
    int bits = Float.floatToIntBits(element);
    fits &= (bits & 0xffff) == 0;
    return bits >>> Short.SIZE;
  }

  /** Whether any weight is Inf or NaN in lanes whose kernels would misread that. */
  private boolean anyNotFinite() {
    if (lanes == Lanes.F16) {
      return anyAllOnes(0x7c007c00, 0x04000400);
    }
    return lanes == Lanes.E4M3 && runs.hasNanCodes && anyAllOnes(0x7f7f7f7f, 0x01010101);
  }

  /**
   * GPTQ adds one to a stored zero point, which may then lie above every code. The int8 kernels
   * read the whole byte.
   */
  private boolean anyZeroBeyondLanes() {
    for (int run = 0; lanes.kind() == Kind.CODES && !runs.quantizesX && run < runs.count; run++) {
      if (code(runs.zeros[run]) >>> lanes.bits() != 0) {
        return true;
      }
    }
    return false;
  }

  /** A field of all ones carries out of the mask when its unit is added. */
  private boolean anyAllOnes(int fields, int units) {
    int carries = 0;
    for (int word : words) {
      carries |= (word & fields) + units;
    }
    return (carries & ~fields) != 0;
  }

  private void store(long top) {
    for (int line = 0; line < words.length; line++) {
      memory.set(WORD, top + (long) line * LINE, words[line]);
    }
    for (int run = 0; run < runs.count; run++) {
      memory.set(FLOAT, top + strip.scales() + run * strip.scaleStep(), runs.scales[run]);
      if (lanes.kind() == Kind.CODES) {
        memory.set(
            JAVA_BYTE,
            top + strip.extras() + Strip.place(run),
            (byte) (code(runs.zeros[run]) - middle));
      }
      if (offsets != null) {
        memory.set(FLOAT, top + offsets.weights() + (long) run * LINE, runs.offsets[run]);
      }
    }
    if (offsets != null) {
      memory.set(FLOAT, top + offsets.scales(), 1);
    }
  }

  /** MLX's groups are at least as wide as half a panel, so one column speaks for that half. */
  private void storeFactorsOfTerms(long first) {
    for (int k = 0; k < runs.column.k; k++) {
      long place = first + (long) k * AcrossKernels.FACTORS * Float.BYTES;
      memory.set(FLOAT, place, runs.column.scales[k]);
      memory.set(FLOAT, place + Float.BYTES, runs.column.offsets[k]);
    }
  }
}
