package assay.cuda;

import assay.golden.Samples;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Format;
import assay.reference.format.Weights;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

/** Formats, shapes, options and awkward values, varied together. */
class ParityPropertyTest {
  @Provide
  Arbitrary<Format> formats() {
    Map<String, List<Format>> families =
        Format.all().stream()
            .collect(Collectors.groupingBy(Format::id, TreeMap::new, Collectors.toList()));
    return Arbitraries.of(List.copyOf(families.values())).flatMap(Arbitraries::of);
  }

  @Property(seed = "20", tries = 300)
  void everyCallKeepsItsContract(
      @ForAll("formats") Format format,
      @ForAll FloatType type,
      @ForAll @IntRange(min = 1, max = 20) int rows,
      @ForAll @IntRange(min = 1, max = 300) int length,
      @ForAll @IntRange(min = 1, max = 36) int width,
      @ForAll long seed) {
    var random = new SplittableRandom(seed + 31L * length + width);
    var samples = new Samples(random.nextLong());
    boolean decode = random.nextInt(4) == 0;
    int m = decode ? 1 : rows;
    int k =
        roundUp(
            format.kStep() == 1 && format.nStep() > 1 ? length % 40 + 1 : length, format.kStep());
    k = roundUp(k, decode ? 128 : random.nextBoolean() ? 8 : 1);
    int n = roundUp(width, format.nStep());
    boolean stacked = format.stacks() && m < 6 && random.nextBoolean();
    Shape batch = stacked ? Shape.of(2) : Shape.SCALAR;
    FloatType scaleType = random.nextInt(5) == 0 ? anyType(random) : type;
    Weights weights = samples.weights(format, scaleType, batch, n, k);
    Product product = Product.of(weights, type);
    if (random.nextInt(3) == 0) {
      product = product.withAlpha(random.nextFloat(-2, 2));
    }
    if (random.nextInt(3) == 0) {
      Shape shape = Shape.of(random.nextBoolean() ? m : 1, n);
      product = product.withBias(samples.gaussian(anyType(random), shape, 1), random.nextInt(3));
    }
    double size = random.nextInt(4) == 0 ? type.minNormal() : 1;
    Tensor x = samples.gaussian(type, batch.append(m, k), size);
    if (random.nextInt(3) == 0) {
      spoil(x, random);
      factors(weights).forEach(tensor -> spoil(tensor, random));
    }
    Parity.check(product, Input.of(weights, x));
  }

  /** Plants one special value, which must reach only the outputs whose terms hold it. */
  private static void spoil(Tensor tensor, RandomGenerator random) {
    FloatType type = tensor.floatType();
    double[] values = {Double.NaN, Double.NEGATIVE_INFINITY, type.minSubnormal(), -0.0, 1000};
    long place = random.nextBoolean() ? tensor.count() - 1 : random.nextLong(tensor.count());
    tensor.setDouble(place, values[random.nextInt(values.length)]);
  }

  private static List<Tensor> factors(Weights weights) {
    return Stream.of("weight", "scales", "biases")
        .map(weights.parts()::find)
        .filter(tensor -> tensor != null && tensor.dtype().isFloat())
        .toList();
  }

  private static FloatType anyType(RandomGenerator random) {
    return List.of(FloatType.values()).get(random.nextInt(3));
  }

  private static int roundUp(int size, int step) {
    return Math.ceilDiv(size, step) * step;
  }
}
