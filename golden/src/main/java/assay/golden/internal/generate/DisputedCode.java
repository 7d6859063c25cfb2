package assay.golden.internal.generate;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.MlxWeights;
import assay.reference.format.Weights;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.stream.LongStream;

/** The E4M3 code that MLX reads as ±480 and the hardware as NaN. A kernel may follow either. */
public final class DisputedCode {
  private static final int CODE = 0x7f;
  private static final int SIGN = 0x80;

  private DisputedCode() {}

  static boolean is(int code) {
    return (code & CODE) == CODE;
  }

  /** Whether the format has E4M3 codes, in a row for each output. */
  public static boolean fits(Format format) {
    return format instanceof MlxFormat mlx
        && mlx.layout() == Layout.NK
        && (mlx.mode() == MlxFormat.Mode.MXFP8 || mlx.mode() == MlxFormat.Mode.NVFP4);
  }

  static Optional<Tensor> holder(Weights weights) {
    return weights instanceof MlxWeights mlx && fits(mlx.format())
        ? Optional.of(mlx.format().mode() == MlxFormat.Mode.MXFP8 ? mlx.codes() : mlx.scales())
        : Optional.empty();
  }

  /** Writes it to one of the bytes of an element. */
  static void write(Tensor holder, long element, Dice dice) {
    int size = holder.dtype().bits() / Byte.SIZE;
    holder
        .data()
        .set(JAVA_BYTE, element * size + dice.below(size), (byte) (CODE | dice.oneOf(0, SIGN)));
  }

  /** Whether the weights of output {@code column} hold it, in any of the matrices. */
  public static boolean isIn(Weights weights, int column) {
    return holder(weights)
        .filter(
            holder -> {
              MemorySegment bytes = holder.data();
              long rows = weights.batch().count() * weights.n();
              long length = bytes.byteSize() / rows;
              return LongStream.iterate(column, row -> row < rows, row -> row + weights.n())
                  .flatMap(row -> LongStream.range(row * length, (row + 1) * length))
                  .anyMatch(at -> is(bytes.get(JAVA_BYTE, at)));
            })
        .isPresent();
  }
}
