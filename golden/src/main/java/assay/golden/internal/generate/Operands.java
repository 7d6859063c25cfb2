package assay.golden.internal.generate;

import assay.files.Computes;
import assay.golden.Expected;
import assay.golden.Oracle;
import assay.harness.Dice;
import assay.harness.Sizes;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.DType;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.QuantizedX;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.Weights;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;

/** A product, the inputs of its calls, and what each call must give. */
public record Operands(Product product, List<Input> calls, List<Expected> expected) {
  private static final int ATTEMPTS = 18;

  /** A cued number may itself lie outside the range. */
  private static final int ATTEMPTS_WITH_CUE = 6;

  public static Operands of(Product product, List<Input> calls, Contract contract) {
    return new Operands(product, calls, Oracle.of(product, contract).withThreads(1).expect(calls));
  }

  /** Operands on which no kernel that keeps the contract can overflow. */
  public static Operands generate(Computes computes, Sizes sizes, Values values, int callCount) {
    return generate(computes, sizes, values, callCount, UnaryOperator.identity());
  }

  /** One call whose x is below twice {@code 2^exponent}, whatever the level of the weights. */
  public static Operands withActivationsAt(
      Computes computes, Sizes sizes, Values values, int exponent) {
    return generate(computes, sizes, values, 1, level -> level.withActivations(exponent));
  }

  private static Operands generate(
      Computes computes,
      Sizes sizes,
      Values values,
      int callCount,
      UnaryOperator<Magnitudes> move) {
    boolean stacked = computes.batch() != Computes.Batch.NONE;
    Shape stack = stacked ? Shape.of(sizes.matrices()) : Shape.SCALAR;
    var maker = new WeightMaker(computes, values, stack, sizes.n(), sizes.k());
    Dice dice = Dice.of(values.seed(), -4);
    int inputs = sizes.pairs();
    if (computes.batch() == Computes.Batch.GATHER_BOTH) {
      inputs = 1 + (int) (dice.fraction() * (inputs + 1));
    }
    Shape shape = (stacked ? Shape.of(inputs) : Shape.SCALAR).append(sizes.m(), sizes.k());
    var rows = new ArrayList<Activations>();
    for (int call = 0; call < callCount; call++) {
      rows.addFirst(
          new Activations(
              values.withSeed(values.seed() + call),
              computes.types(),
              computes.contract(),
              maker.units(),
              inputs * sizes.m(),
              sizes.k()));
    }
    Magnitudes level =
        move.apply(Magnitudes.choose(computes, values.level(), maker, rows.getLast(), dice));
    for (int attempt = 0; attempt < ATTEMPTS; level = level.lowered(attempt++)) {
      Product product = product(computes, values, maker.make(level.weights()), level.outputs());
      var calls = new ArrayList<Input>();
      for (Activations x : rows) {
        Tensor tensor =
            values.special() == Values.Special.ZEROS
                ? Tensor.zeros(computes.types().x().dtype(), shape)
                : x.toTensor(shape, level.activations());
        Dice indices = Dice.of(values.seed(), -5 - calls.size());
        Input input = input(computes.batch(), product, tensor, sizes, indices);
        calls.add(
            computes.absent() == Computes.AbsentExpert.NONE ? input : someAbsent(input, indices));
      }
      var planting = new Planting(product, calls.getFirst().x(), Dice.of(values.seed(), -7));
      if (attempt < ATTEMPTS_WITH_CUE) {
        planting.number(values.cue().number());
      }
      planting.special(values.special());
      QuantizedX quantized = computes.types().quantized();
      if (quantized != null) {
        Dice snaps = Dice.of(values.seed(), -9);
        if (values.weights() == Values.WeightStyle.RUNS
            && values.special() == Values.Special.NONE
            && snaps.percent(70)) {
          Snapping.saturate(calls.getFirst().x(), quantized, snaps);
        }
        calls.forEach(call -> Snapping.snap(call.x(), quantized, snaps));
      }
      Operands operands = of(product, List.copyOf(calls), computes.contract());
      if (operands.inRange()) {
        return operands;
      }
    }
    throw new CannotCheckException("no values keep " + computes + " in range at " + sizes);
  }

  public boolean inRange() {
    return expected.stream().allMatch(Expected::inRange);
  }

  private static Product product(Computes computes, Values values, Weights weights, int outputs) {
    FloatType type = computes.type();
    Dice dice = Dice.of(values.seed(), -8);
    List<Float> factors = values.scaled() ? List.of(0.5f, -2f, 1.3f, 1f) : List.of(1f);
    Product product =
        Product.of(weights, type).withTypes(computes.types()).withAlpha(dice.pick(factors));
    if (!computes.bias()) {
      return product;
    }
    Tensor bias = Tensor.zeros(type.dtype(), Shape.of(weights.n()));
    int exponent = outputs + dice.oneOf(0, 0, -1, -1, -3, -6, 2);
    for (int i = 0; i < weights.n(); i++) {
      double value = values.weights().isExact() ? dice.between(-31, 31) / 16.0 : 2 * dice.bell();
      bias.setBits(i, Numbers.encode(type, Math.scalb(value, exponent)));
    }
    return product.withBias(bias, dice.pick(factors));
  }

  private static Input input(
      Computes.Batch batch, Product product, Tensor x, Sizes sizes, Dice dice) {
    Weights weights = product.weights();
    return switch (batch) {
      case NONE, PAIRED -> Input.of(weights, x);
      case GATHER -> Input.gather(weights, x, null, indices(sizes.pairs(), sizes.matrices(), dice));
      case GATHER_BOTH ->
          Input.gather(
              weights,
              x,
              indices(sizes.pairs(), (int) x.shape().size(0), dice),
              indices(sizes.pairs(), sizes.matrices(), dice));
    };
  }

  /** Now none, now a few, now all. */
  private static Input someAbsent(Input input, Dice dice) {
    int percent = dice.oneOf(0, 0, 20, 20, 40, 40, 60, 100);
    return input.withAbsent(_ -> dice.percent(percent));
  }

  /** The last product takes the last matrix often, since that is where offsets are largest. */
  private static Tensor indices(int count, int bound, Dice dice) {
    long[] indices = new long[count];
    Arrays.setAll(indices, i -> i == count - 1 && dice.percent(50) ? bound - 1 : dice.below(bound));
    if (dice.percent(20)) {
      Arrays.sort(indices);
    }
    return Tensor.ofIntegers(DType.U32, Shape.of(count), indices);
  }
}
