package assay.harness;

import assay.reference.Input;
import assay.reference.PreparedProduct;
import assay.reference.Tensor;
import java.util.BitSet;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * What a call left in a y that held {@link #POISON}.
 *
 * @param unwritten the outputs that nothing wrote
 */
public record Answer(Tensor y, BitSet unwritten) {
  /** Every bit set is a NaN in each float type, which cannot pass for a finite output. */
  public static final byte POISON = -1;

  /** A kernel may write that NaN itself, so then only a second call, on zeros, can tell. */
  public static boolean holdsPoison(Tensor y) {
    return poisoned(y).findAny().isPresent();
  }

  /** {@code second} is what that call left. It is not read unless y {@link #holdsPoison}. */
  public static Answer of(Tensor y, Tensor second) {
    var unwritten = new BitSet();
    poisoned(y).filter(i -> second.getBits(i) == 0).forEach(unwritten::set);
    return new Answer(y, unwritten);
  }

  /** The backend has no say in the type or the size of y. */
  public static Answer of(PreparedProduct prepared, Input input) {
    Tensor y = multiply(prepared, input, POISON);
    return holdsPoison(y)
        ? of(y, multiply(prepared, input, (byte) 0))
        : new Answer(y, new BitSet());
  }

  /** The first of these rows of n outputs in which this differs from what y held {@code before}. */
  public OptionalInt firstChanged(BitSet rows, int n, Answer before) {
    return rows.stream()
        .filter(
            row ->
                IntStream.range(row * n, (row + 1) * n)
                    .anyMatch(
                        i ->
                            y.getBits(i) != before.y.getBits(i)
                                || unwritten.get(i) != before.unwritten.get(i)))
        .findFirst();
  }

  /** Makes these rows of n outputs zeros, which is what the oracle has for an absent expert. */
  public Answer zeroed(BitSet rows, int n) {
    rows.stream()
        .forEach(
            row -> {
              unwritten.clear(row * n, (row + 1) * n);
              IntStream.range(row * n, (row + 1) * n).forEach(i -> y.setBits(i, 0));
            });
    return this;
  }

  private static IntStream poisoned(Tensor y) {
    long poison = (1L << y.dtype().bits()) - 1;
    return IntStream.range(0, (int) y.count()).filter(i -> y.getBits(i) == poison);
  }

  private static Tensor multiply(PreparedProduct prepared, Input input, byte background) {
    Tensor y = Tensor.zeros(input.x().dtype(), input.outputShape());
    y.data().fill(background);
    prepared.multiply(input, y);
    return y;
  }
}
