package assay.golden.internal.generate;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import assay.harness.Dice;
import assay.reference.FloatType;
import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.Weights;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Part;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.stream.LongStream;

/** The E4M3 code that MLX reads as ±480 and the hardware as NaN. A kernel may follow either. */
public final class DisputedCode {
  private static final int CODE = 0x7f;
  private static final int SIGN = 0x80;

  private DisputedCode() {}

  /** Whether the format has such codes, in a row for each output. */
  public static boolean fits(Format format) {
    return partOf(format).isPresent();
  }

  private static Optional<Part> partOf(Format format) {
    var disputed = new Encoding.E4m3(Encoding.E4m3.LastCode.DISPUTED);
    return format.parts(FloatType.F32, format.nStep(), format.kStep()).stream()
        .filter(part -> part.columns() == Part.Columns.ROW_EACH)
        .filter(part -> part.fields().getFirst().encoding().equals(disputed))
        .findFirst();
  }

  static Optional<Tensor> holder(Weights weights) {
    return partOf(weights.format()).map(part -> weights.parts().require(part.name()));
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
                  .anyMatch(at -> Encoding.E4m3.isLast(bytes.get(JAVA_BYTE, at)));
            })
        .isPresent();
  }
}
