package assay.golden.internal.generate;

import assay.files.internal.cases.CaseWriter;
import assay.golden.internal.generate.Values.Special;
import assay.reference.Product;
import assay.reference.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/** Puts particular values among operands that are already drawn. */
record Planting(Product product, Tensor x, Dice dice) {
  private static final int MAX_ROWS = 128;
  private static final int RAREST = 16;
  private static final int E8M0_NOT_FINITE = 0xff;

  /** Puts an Inf or a NaN into an operand, or into x if that operand cannot hold one. */
  void special(Special special) {
    if (special == Special.DISPUTED) {
      DisputedCode.holder(product.weights())
          .ifPresent(codes -> inRows(codes, place -> DisputedCode.write(codes, place, dice)));
    } else if (special != Special.NONE) {
      List<Tensor> holders = holders(special);
      Tensor tensor = holders.isEmpty() ? x : dice.pick(holders);
      boolean floats = tensor.dtype().isFloat();
      inRows(
          tensor,
          place ->
              tensor.setBits(
                  place, floats ? Numbers.nonFinite(tensor.floatType(), dice) : E8M0_NOT_FINITE));
    }
  }

  private List<Tensor> holders(Special special) {
    var holders = new ArrayList<Tensor>();
    boolean exponents = product.weights().format().id().startsWith("mxfp");
    CaseWriter.buffers(product)
        .forEach(
            (name, tensor) -> {
              Special holder = name.equals("bias") ? Special.BIAS : Special.WEIGHTS;
              if (holder == special
                  && (tensor.dtype().isFloat() || (exponents && name.equals("scales")))) {
                holders.add(tensor);
              }
            });
    return holders;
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
    CaseWriter.buffers(product).values().stream()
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
