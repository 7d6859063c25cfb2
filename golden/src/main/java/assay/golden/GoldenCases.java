package assay.golden;

import assay.golden.internal.oracle.Probes;
import assay.golden.internal.oracle.WeightLevels;
import assay.reference.BadInputException;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Format;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Seeded cases for test suites in other languages. Sizes that are not given are drawn from the
 * edges of common tiles, and every other case is a probe with tight bounds.
 *
 * @param ms the values of M to draw from, or none for the usual edges; likewise K and N
 */
public record GoldenCases(
    List<Format> formats,
    List<FloatType> types,
    List<Integer> ms,
    List<Integer> ks,
    List<Integer> ns,
    boolean bias,
    Contract contract,
    long seed) {

  private static final List<Integer> EDGES_M = List.of(1, 1, 2, 3, 5, 8, 16, 17);
  private static final List<Integer> EDGES_K =
      List.of(1, 7, 32, 33, 127, 129, 255, 257, 512, 768, 1023, 1280, 2049, 4096);
  private static final List<Integer> EDGES_N = List.of(1, 2, 7, 8, 9, 31, 33, 64, 67);

  /** How often each kind of operand is drawn before a plainer kind is tried. */
  private static final int DRAWS = 16;

  /** Leaves out the formats that cannot have the given sizes. */
  public GoldenCases {
    List<Format> fitting =
        formats.stream()
            .filter(format -> ks.stream().allMatch(k -> k % format.kStep() == 0))
            .filter(format -> ns.stream().allMatch(n -> n % format.nStep() == 0))
            .toList();
    if (fitting.isEmpty()) {
      Format first = formats.getFirst();
      throw new BadInputException(
          "%s needs K a multiple of %s and N of %s".formatted(first, first.kStep(), first.nStep()));
    }
    formats = fitting;
  }

  /** One generated case. */
  public record Case(Product product, Input input, boolean probe, Expected expected) {}

  /** Case {@code number}, which depends on no other. Formats take turns in a seeded order. */
  public Case get(int number) {
    var random = new SplittableRandom(seed * 1_000_003 + number);
    Format format = takeTurns(number / 2);
    FloatType type = types.get(random.nextInt(types.size()));
    type = format.weightType().filter(types::contains).orElse(type);
    int m = size(ms, EDGES_M, 1, random);
    int k = size(ks, EDGES_K, format.kStep(), random);
    int n = size(ns, EDGES_N, format.nStep(), random);
    Case drawn = draw(format, type, Shape.of(m, k), n, number % 2 == 1, random);
    for (int i = 1; i < DRAWS && !isSharp(drawn); i++) {
      drawn = draw(format, type, Shape.of(m, k), n, true, random);
    }
    if (!isSharp(drawn)) {
      throw new CannotCheckException(
          "no case of %s at K = %s rejects an error of 10%% with %s"
              .formatted(format, k, contract));
    }
    return drawn;
  }

  /** Tries ever sparser activations on one draw of the weights, until they are sharp. */
  private Case draw(
      Format format, FloatType type, Shape shape, int n, boolean probe, SplittableRandom random) {
    var samples = new Samples(random.nextLong());
    Product product = Product.of(samples.weights(format, type, n, (int) shape.size(1)), type);
    if (bias) {
      product = product.withBias(samples.gaussian(type, Shape.of(n), 1));
    }
    Input blank = Input.of(product.weights(), Tensor.zeros(type.dtype(), shape));
    WeightLevels levels = WeightLevels.sample(product);
    Oracle oracle = Oracle.of(product, contract);
    for (int attempt = probe ? DRAWS : 0; ; attempt++) {
      var probes = new Probes(product, contract, blank, levels, random.nextLong());
      Input input =
          switch (attempt / DRAWS) {
            case 0 -> probes.gaussian();
            case 1 -> probes.edges();
            default -> probes.lastTerm();
          };
      var drawn = new Case(product, input, attempt >= DRAWS, oracle.expect(input));
      if (attempt == 2 * DRAWS || isSharp(drawn)) {
        return drawn;
      }
    }
  }

  /**
   * Whether outputs that are all 5% off, or 10% in bf16, fail their bounds, however they are
   * rounded.
   */
  private static boolean isSharp(Case drawn) {
    Expected expected = drawn.expected();
    if (expected.zerosPass()) {
      return false;
    }
    Tensor bounds = expected.plausibleBounds();
    FloatType type = drawn.product().type();
    double error = type == FloatType.BF16 ? 0.1 : 0.05;
    return IntStream.range(0, (int) bounds.count())
        .anyMatch(
            i ->
                bounds.getDouble(i) + 2 * type.ulp(expected.value(i))
                    < error * Math.abs(expected.value(i)));
  }

  /** Each family of formats gets as many turns as any other, however many variants it has. */
  private Format takeTurns(int turn) {
    List<String> families = formats.stream().map(Format::id).distinct().toList();
    String family = families.get(turn % families.size());
    List<Format> variants =
        formats.stream()
            .filter(format -> format.id().equals(family))
            .collect(Collectors.toCollection(ArrayList::new));
    Collections.shuffle(variants, new SplittableRandom(seed));
    return variants.get(turn / families.size() % variants.size());
  }

  private static int size(
      List<Integer> given, List<Integer> edges, int step, RandomGenerator random) {
    if (!given.isEmpty()) {
      return given.get(random.nextInt(given.size()));
    }
    return Math.ceilDiv(edges.get(random.nextInt(edges.size())), step) * step;
  }
}
