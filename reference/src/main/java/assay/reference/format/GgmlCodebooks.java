package assay.reference.format;

import assay.reference.format.part.Encoding.Codebook;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.Properties;

/** The tables that ggml's types look their codes up in. */
final class GgmlCodebooks {
  /** E2M1, with no negative zero. */
  static final Codebook FP4 = Codebook.of(16, code -> SmallFloats.e2m1(code) + 0f);

  /** Twice that, for a scale that is halved so that an exponent of 255 stays finite. */
  static final Codebook DOUBLED_FP4 = Codebook.of(16, code -> 2 * FP4.value(code, 0));

  static final Codebook NON_LINEAR =
      Codebook.of(-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113);

  static final Codebook SIGN = Codebook.of(1, -1);

  /** Seven signs, and an eighth that makes the number of minuses even. */
  static final Codebook EVEN_SIGNS =
      Codebook.ofVectors(
          128,
          8,
          i -> ((i % 8 < 7 ? (i / 8) >> (i % 8) : Integer.bitCount(i / 8)) & 1) == 0 ? 1 : -1);

  /** The zero point of the 1-bit IQ types, which is an eighth off their middle level. */
  static final Codebook SHIFTED_ONE = Codebook.of(0.875f, 1.125f);

  private static final Properties GRIDS = load();

  private GgmlCodebooks() {}

  /** The odd multiples of {@code unit}. */
  static Codebook odd(int bits, double unit) {
    return Codebook.of(1 << bits, code -> (2 * code + 1) * unit);
  }

  /** The minimums of the K types, which are subtracted. */
  static Codebook minimums(int bits) {
    return Codebook.of(1 << bits, code -> -(double) code);
  }

  static Codebook grid(String name) {
    int[] levels =
        Arrays.stream(GRIDS.getProperty(name + ".levels").split(" "))
            .mapToInt(Integer::parseInt)
            .toArray();
    String[] vectors = GRIDS.getProperty(name).split(" ", -1);
    int width = vectors[0].length();
    return Codebook.ofVectors(
        vectors.length, width, i -> levels[vectors[i / width].charAt(i % width) - '0']);
  }

  private static Properties load() {
    try (InputStream in = GgmlCodebooks.class.getResourceAsStream("ggml-codebooks.properties")) {
      var grids = new Properties();
      grids.load(Objects.requireNonNull(in));
      return grids;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
