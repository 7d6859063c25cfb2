package assay.golden;

import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.CheckpointWeights;
import assay.reference.format.DenseWeights;
import assay.reference.format.Format;
import assay.reference.format.GgufWeights;
import assay.reference.format.MlxWeights;
import assay.reference.format.NBitsFormat;
import assay.reference.format.NBitsWeights;
import assay.reference.format.QdqWeights;
import assay.reference.format.Weights;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/** A seeded product and input of any format, for properties. */
record Problem(Format format, FloatType type, int m, int k, int n, Values values, long seed) {
  /** What the operands hold, beyond a model's ordinary numbers. */
  enum Values {
    ORDINARY,
    ONE_SIGNED,
    SPARSE_INTEGERS,
    TINY,
    WIDE,
    NOT_FINITE
  }

  record Operands(Product product, Input input) {}

  static Arbitrary<Problem> arbitrary() {
    Arbitrary<Format> formats =
        Arbitraries.of(Format.all().stream().map(Format::id).distinct().toList())
            .flatMap(
                id ->
                    Arbitraries.of(Format.all().stream().filter(f -> f.id().equals(id)).toList()));
    return Combinators.combine(
            formats,
            Arbitraries.of(FloatType.class),
            Arbitraries.of(1, 1, 2, 4, 5, 9),
            Arbitraries.integers().between(1, 300),
            Arbitraries.integers().between(1, 70),
            Arbitraries.of(Values.class),
            Arbitraries.longs())
        .as(
            (format, type, m, k, n, values, seed) ->
                new Problem(
                    format,
                    type,
                    m,
                    roundUp(k, format.kStep()),
                    roundUp(n, format.nStep()),
                    values,
                    seed))
        .withoutEdgeCases();
  }

  private static int roundUp(int size, int step) {
    return Math.ceilDiv(size, step) * step;
  }

  Operands build() {
    var random = new SplittableRandom(seed);
    var samples = new Samples(random.nextLong());
    boolean stacked = !(format instanceof NBitsFormat) && random.nextInt(4) == 0;
    FloatType stored =
        random.nextInt(4) == 0 ? List.of(FloatType.values()).get(random.nextInt(3)) : type;
    Weights weights = samples.weights(format, stored, stacked ? Shape.of(2) : Shape.SCALAR, n, k);
    Tensor x = samples.gaussian(type, stacked ? Shape.of(2, m, k) : Shape.of(m, k), 1);
    reshape(x, random, true);
    floatParts(weights).forEach(part -> reshape(part, random, false));
    Product product = Product.of(weights, type);
    if (random.nextInt(3) == 0) {
      product =
          product.withBias(
              samples.gaussian(stored, Shape.of(n), 1), random.nextBoolean() ? 1 : -0.3f);
    }
    if (random.nextInt(4) == 0) {
      product = product.withAlpha(random.nextBoolean() ? 0.125f : -1.7f);
    }
    Tensor experts = Tensor.ofIntegers(DType.U32, Shape.of(2), 1, 0);
    return new Operands(
        product, stacked ? Input.gather(weights, x, null, experts) : Input.of(weights, x));
  }

  private void reshape(Tensor tensor, SplittableRandom random, boolean activations) {
    double tiny = activations == (seed % 2 == 0) ? tensor.floatType().minNormal() : 1;
    for (long i = 0; i < tensor.count(); i++) {
      double value = tensor.getDouble(i);
      double changed =
          switch (values) {
            case ORDINARY, NOT_FINITE -> value;
            case ONE_SIGNED -> Math.abs(value);
            case SPARSE_INTEGERS ->
                activations
                    ? Math.rint(value / 3)
                    : Math.copySign(Math.scalb(1.0, random.nextInt(-2, 1)), value);
            case TINY -> value * tiny;
            case WIDE -> Math.scalb(value, random.nextInt(-14, 7));
          };
      tensor.setDouble(i, changed);
    }
    if (values == Values.NOT_FINITE && random.nextBoolean()) {
      tensor.setDouble(
          random.nextLong(tensor.count()),
          random.nextBoolean() ? Double.NaN : Double.NEGATIVE_INFINITY);
    }
  }

  private static List<Tensor> floatParts(Weights weights) {
    Stream<Tensor> parts =
        switch (weights) {
          case DenseWeights dense -> Stream.of(dense.values());
          case NBitsWeights nbits -> Stream.of(nbits.scales(), nbits.zeroPoints());
          case MlxWeights mlx -> Stream.of(mlx.scales(), mlx.biases());
          case QdqWeights qdq -> Stream.of(qdq.quantized().scales());
          case GgufWeights _ -> Stream.of();
          case CheckpointWeights stored -> Stream.of(stored.parts().require("scales"));
        };
    return parts.filter(part -> part != null && part.dtype().isFloat()).toList();
  }
}
