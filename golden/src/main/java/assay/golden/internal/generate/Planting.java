package assay.golden.internal.generate;

import assay.golden.internal.generate.Values.Special;
import assay.harness.Dice;
import assay.reference.FloatType;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.part.Encoding;
import assay.reference.format.part.Field;
import assay.reference.format.part.Part;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** Puts particular values among operands that are already drawn. */
record Planting(Product product, Tensor x, Dice dice) {
  private static final int MAX_ROWS = 128;
  private static final int RAREST = 16;

  /** The standard's. With ggml's bias the last code is finite. */
  private static final Encoding E8M0 = new Encoding.E8m0(127);

  private static final int E8M0_NOT_FINITE = 0xff;

  /** Puts an Inf or a NaN into an operand, or into x if that operand cannot hold one. */
  void special(Special special) {
    if (special == Special.DISPUTED) {
      DisputedCode.holder(product.weights())
          .ifPresent(codes -> inRows(codes, place -> DisputedCode.write(codes, place, dice)));
    } else if (special != Special.NONE && special != Special.ZEROS) {
      List<Runnable> plantings = plantings(special);
      (plantings.isEmpty() ? (Runnable) () -> spoil(x) : dice.pick(plantings)).run();
    }
  }

  private List<Runnable> plantings(Special special) {
    var plantings = new ArrayList<Runnable>();
    Tensor bias = product.biases();
    if (special == Special.BIAS && bias != null) {
      plantings.add(() -> spoil(bias.reshape(Shape.of(bias.count()))));
    }
    for (Part part : special == Special.WEIGHTS ? plantable() : List.<Part>of()) {
      Tensor tensor = product.weights().parts().require(part.name());
      for (Field field : part.fields()) {
        if (part.fields().size() > 1
            && field.encoding() instanceof Encoding.Floats(FloatType type)) {
          plantings.add(() -> spoil(part, tensor, field, type));
        } else if (tensor.dtype().isFloat() || field.encoding().equals(E8M0)) {
          plantings.add(() -> spoil(tensor));
        }
      }
    }
    return plantings;
  }

  /** Not the tables, which a kernel may have built in, nor the other numbers of a whole matrix. */
  private List<Part> plantable() {
    return product
        .weights()
        .format()
        .parts(product.types().scales(), product.n(), product.k())
        .stream()
        .filter(part -> !part.fields().getFirst().role().isShared())
        .toList();
  }

  private void spoil(Tensor tensor) {
    boolean floats = tensor.dtype().isFloat();
    inRows(
        tensor,
        place ->
            tensor.setBits(
                place, floats ? Numbers.nonFinite(tensor.floatType(), dice) : E8M0_NOT_FINITE));
  }

  /** A float that lies inside a block. */
  private void spoil(Part part, Tensor stack, Field field, FloatType type) {
    int[] codes = field.newLine();
    int matrix = dice.below((int) product.weights().batch().count());
    int line = dice.place(field.lines());
    part.read(stack, matrix, field, line, codes);
    codes[dice.place(field.count())] = (int) Numbers.nonFinite(type, dice);
    part.write(stack, matrix, field, line, codes);
  }

  /** One place in each of a few rows, or of many. The other rows show whether it leaks. */
  private void inRows(Tensor tensor, LongConsumer plant) {
    int length = (int) tensor.shape().size(-1);
    int rows = (int) (tensor.count() / length);
    int count = dice.percent(35) ? Math.min(rows, MAX_ROWS) : dice.oneOf(1, 1, 2);
    for (int i = 0; i < count; i++) {
      plant.accept((long) dice.place(rows) * length + (dice.percent(25) ? 0 : dice.place(length)));
    }
  }

  /** Replaces some values of one operand that are not zero, so that no term is added. */
  void number(float number) {
    if (number == 0) {
      return;
    }
    var operands = new ArrayList<>(List.of(x));
    Stream.concat(
            plantable().stream().map(part -> product.weights().parts().require(part.name())),
            Stream.ofNullable(product.biases()))
        .filter(tensor -> tensor.dtype().isFloat())
        .forEach(operands::add);
    Tensor tensor = dice.pick(operands);
    int bits = Numbers.encode(tensor.floatType(), number);
    int oneIn = dice.logUniform(RAREST);
    for (long i = 0; i < tensor.count(); i++) {
      if (tensor.getFloat(i) != 0 && dice.below(oneIn) == 0) {
        tensor.setBits(i, bits);
      }
    }
  }
}
