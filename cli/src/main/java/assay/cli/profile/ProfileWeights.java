package assay.cli.profile;

import assay.cli.options.FormatChoice;
import assay.golden.Samples;
import assay.reference.BadInputException;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.NBitsFormat;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** Seeded products to time. */
final class ProfileWeights {
  /** The projections of Qwen3-4B, Qwen3-8B and Gemma4, as K x N. */
  private static final String DECODER_SHAPES =
      "2560x4096,2560x1024,4096x2560,2560x9728,9728x2560,4096x4096,4096x1024,4096x12288,"
          + "12288x4096,1536x2048,1536x256,2048x1536,1536x12288,12288x1536";

  private static final Pattern SHAPE = Pattern.compile("([1-9]\\d{0,6})x([1-9]\\d{0,6})");
  private static final long MAX_WEIGHTS = 1L << 32;

  private ProfileWeights() {}

  /** A weight matrix's sizes. */
  record Size(int k, int n) {}

  /** The option that picks shapes. */
  static final class Shapes {
    @Option(
        names = "--shapes",
        paramLabel = "KxN",
        description = "A list like 4096x1024,2048x256 (default: 14 of Qwen3 and Gemma4).")
    String shapes = DECODER_SHAPES;

    List<Size> sizes() {
      return Arrays.stream(shapes.split(",", -1)).map(ProfileWeights::size).toList();
    }
  }

  /** The usual one among the formats that the options leave. */
  static Format usual(FormatChoice choice, FloatType type) {
    if (Stream.of(choice.ids, choice.bits, choice.groups, choice.zeroPoints)
        .anyMatch(values -> values.size() > 1)) {
      throw new BadInputException(
          "--format, --bits, --group and --zero-points take one value here");
    }
    return usualForEach(choice, type).getFirst();
  }

  /** The same for each combination of the values, where an option has several. */
  static List<Format> usualForEach(FormatChoice choice, FloatType type) {
    var usual = new LinkedHashMap<List<Object>, Format>();
    for (Format format : choice.formats(List.of(type))) {
      List<Object> values =
          List.of(
              choice.ids.size() > 1 ? format.id() : "",
              choice.bits.size() > 1 ? format.bits() : 0,
              choice.groups.size() > 1 ? format.group() : 0,
              choice.zeroPoints.size() > 1 && format instanceof NBitsFormat nbits
                  ? nbits.zeroPoints()
                  : "");
      usual.merge(
          values,
          format,
          BinaryOperator.maxBy(Comparator.comparingInt(ProfileWeights::commonness)));
    }
    return List.copyOf(usual.values());
  }

  /** With more than one expert, a stack of that many matrices. */
  static Product product(Format format, FloatType type, Size size, int experts) {
    if ((double) size.k * size.n * experts > MAX_WEIGHTS) {
      throw new BadInputException("profile takes at most " + MAX_WEIGHTS + " weights at once");
    }
    Shape batch = experts == 1 ? Shape.SCALAR : Shape.of(experts);
    return Product.of(new Samples(0).weights(format, type, batch, size.n, size.k), type);
  }

  /** A call that uses every matrix of the product. */
  static Input input(Product product, int rows) {
    return input(product, rows, product.weights().batch().count());
  }

  /** A call that uses the first {@code matrices}. */
  static Input input(Product product, int rows, long matrices) {
    if ((long) rows * Math.max(product.k(), product.n()) > Integer.MAX_VALUE / 2) {
      throw new BadInputException("--m " + rows + " is too large for one call of this shape");
    }
    Tensor x = new Samples(rows).gaussian(product.type(), Shape.of(rows, product.k()), 1);
    if (product.weights().batch().rank() == 0) {
      return Input.of(product.weights(), x);
    }
    long[] used = LongStream.range(0, matrices).toArray();
    return Input.gather(
        product.weights(), x, null, Tensor.ofIntegers(DType.U32, Shape.of(matrices), used));
  }

  /** Ties go to the first in the list of formats, where MLX's defaults stand. */
  private static int commonness(Format format) {
    return format instanceof NBitsFormat nbits
        ? 1
            + (nbits.bits() == 4 ? 1 : 0)
            + (nbits.group() == 32 ? 1 : 0)
            + (nbits.zeroPoints() == NBitsFormat.ZeroPoints.PACKED ? 1 : 0)
        : 0;
  }

  private static Size size(String text) {
    Matcher sizes = SHAPE.matcher(text.strip());
    if (!sizes.matches()) {
      throw new BadInputException("--shapes has '" + text + "', but a shape is like 4096x1024");
    }
    return new Size(Integer.parseInt(sizes.group(1)), Integer.parseInt(sizes.group(2)));
  }
}
