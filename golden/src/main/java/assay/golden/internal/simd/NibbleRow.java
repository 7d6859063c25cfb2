package assay.golden.internal.simd;

import static assay.reference.simd.Codec.BATCH;

import assay.reference.simd.Simd;
import assay.reference.simd.Species;
import java.util.Arrays;

/**
 * Finite activations as integers, so that their products with a batch of {@link Nibbles} add up
 * exactly in an int. The terms of a batch share a unit. Bits below it are left for further slices
 * of the same terms, which 16-bit activations seldom need.
 */
public final class NibbleRow {
  /** The batches in a slice, which fill any CPU's vector. */
  static final int BATCHES = 16;

  private static final int TERMS = BATCHES * BATCH;

  /** The bits in a batch's sum of magnitudes, which leave room for a code and a sign. */
  private static final int DIGITS = Integer.SIZE - Nibbles.BITS - 1;

  private static final int LANES = Simd.available() ? Species.LANES : 1;

  int slices;

  /** For each slice, the column's batch at which it starts. */
  int[] starts = {};

  /** Each at its {@link #place}. */
  int[] digits = {};

  /** For each batch of each slice: its unit, and in units its sum and its sum of magnitudes. */
  double[] units = {};

  double[] sums = {};
  double[] sizes = {};

  /** The values are whole batches of terms, from {@code from} on. */
  public NibbleRow(double[] values, int from) {
    for (int first = 0; first < values.length; first += TERMS) {
      double[] rest = Arrays.copyOfRange(values, first, first + TERMS);
      while (size(rest, 0, TERMS) > 0) {
        makeRoom();
        starts[slices] = (from + first) / BATCH;
        for (int batch = 0; batch < BATCHES; batch++) {
          take(rest, batch * BATCH, slices * BATCHES + batch);
        }
        slices++;
      }
    }
  }

  /** A vector's lanes are neighbouring batches. */
  static int place(int batch, int term) {
    return (batch / LANES * BATCH + term) * LANES + batch % LANES;
  }

  /** Cutting toward zero keeps every sign, so that the slices' magnitudes add up too. */
  private void take(double[] rest, int first, int batch) {
    double size = size(rest, first, first + BATCH);
    if (size == 0) {
      return;
    }
    double unit = Math.scalb(1.0, Math.getExponent(size) + 1 - DIGITS);
    units[batch] = unit;
    for (int term = 0; term < BATCH; term++) {
      int digit = (int) (rest[first + term] / unit);
      rest[first + term] -= digit * unit;
      digits[place(batch, term)] = digit;
      sums[batch] += digit;
      sizes[batch] += Math.abs(digit);
    }
  }

  private static double size(double[] values, int from, int to) {
    double size = 0;
    for (int i = from; i < to; i++) {
      size += Math.abs(values[i]);
    }
    return size;
  }

  private void makeRoom() {
    if (slices == starts.length) {
      starts = Arrays.copyOf(starts, 2 * slices + 1);
      digits = Arrays.copyOf(digits, starts.length * TERMS);
      units = Arrays.copyOf(units, starts.length * BATCHES);
      sums = Arrays.copyOf(sums, units.length);
      sizes = Arrays.copyOf(sizes, units.length);
    }
  }
}
