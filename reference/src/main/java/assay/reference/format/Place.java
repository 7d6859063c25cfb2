package assay.reference.format;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Where the bits of each of a field's codes lie in a block, lowest piece first. */
@FunctionalInterface
interface Place {
  Place NOWHERE = _ -> List.of();

  /** {@code width} bits from bit {@code start} of the block on. */
  record Piece(int start, int width) {}

  List<Piece> of(int index);

  /** One after another, from byte {@code start} on. */
  static Place stream(int start, int width) {
    return bursts(start, 0, 1, width, width);
  }

  /**
   * {@code count} in a row from bit {@code shift} of byte {@code start} on, every {@code stride}
   * bits.
   */
  static Place bursts(int start, int shift, int count, int width, int stride) {
    return i ->
        List.of(
            new Piece(start * Byte.SIZE + shift + i / count * stride + i % count * width, width));
  }

  /** Runs of {@code bytes} bytes hold as many codes in their lowest bits, the next above them. */
  static Place planes(int start, int bytes, int width) {
    int planes = Byte.SIZE / width;
    return i -> {
      int at = start + i / (bytes * planes) * bytes + i % bytes;
      return List.of(new Piece(at * Byte.SIZE + i / bytes % planes * width, width));
    };
  }

  /** Each code goes on in {@code high}. */
  default Place below(Place high) {
    return i -> Stream.concat(of(i).stream(), high.of(i).stream()).toList();
  }

  /** After {@code count} codes, the others are in {@code rest}. */
  default Place thenAfter(int count, Place rest) {
    return i -> i < count ? of(i) : rest.of(i - count);
  }

  /** One code, made of {@code count} of these. */
  default Place joined(int count) {
    return _ -> IntStream.range(0, count).mapToObj(this::of).flatMap(List::stream).toList();
  }
}
