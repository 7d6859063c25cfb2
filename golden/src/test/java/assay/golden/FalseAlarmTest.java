package assay.golden;

import static org.assertj.core.api.Assertions.assertThat;

import assay.files.Computes;
import assay.golden.internal.generate.Operands;
import assay.golden.internal.generate.Values;
import assay.golden.internal.generate.Values.ActivationStyle;
import assay.harness.Dice;
import assay.harness.Sizes;
import assay.reference.CannotCheckException;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.format.DenseWeights;
import assay.reference.format.Format;
import assay.reference.format.Layout;
import assay.reference.format.MlxFormat;
import assay.reference.format.Quantizers;
import assay.reference.format.Weights;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Counts how often sound arithmetic is doubted. {@code -Dassay.cases=N} measures that on more
 * cases.
 */
class FalseAlarmTest {
  private static final int CASES = Integer.getInteger("assay.cases", 400);
  private static final Contract EXACT =
      Contract.DEFAULT.withWeights(Contract.WeightPrecision.EXACT);
  private static final List<ActivationStyle> INEXACT =
      List.of(
          ActivationStyle.GAUSSIAN,
          ActivationStyle.ONE_SIGNED,
          ActivationStyle.OUTLIERS,
          ActivationStyle.WILD);

  private record Style(String name, ModelKernel kernel, Contract contract) {}

  private static List<Style> styles(FloatType type) {
    var styles = new ArrayList<Style>();
    styles.add(new Style("sequential", ModelKernel.sequential(FloatType.F32, false), EXACT));
    styles.add(new Style("factored", ModelKernel.factored(FloatType.F32), EXACT));
    styles.add(new Style("lanes", ModelKernel.lanes(8, FloatType.F32), EXACT));
    styles.add(new Style("rounded", ModelKernel.sequential(FloatType.F32, true), Contract.DEFAULT));
    styles.add(
        new Style(
            "flushing", ModelKernel.flushing(), EXACT.withSubnormals(Contract.Subnormals.FLUSHED)));
    if (type != FloatType.F32) {
      styles.add(
          new Style("narrow", ModelKernel.sequential(type, true), Contract.DEFAULT.withSums(type)));
      styles.add(new Style("narrow lanes", ModelKernel.lanes(32, type), EXACT.withSums(type)));
      styles.add(new Style("narrow factored", ModelKernel.factored(type), EXACT.withSums(type)));
      styles.add(new Style("Hopper", ModelKernel.tensorCore(16, 25), Contract.DEFAULT));
      styles.add(new Style("Ampere", ModelKernel.tensorCore(8, 24), Contract.DEFAULT));
      styles.add(new Style("Volta", ModelKernel.tensorCore(4, 23), Contract.DEFAULT));
    }
    return styles;
  }

  /** What people fill test arrays with. */
  private static final List<IntToDoubleFunction> PATTERNS =
      List.of(
          _ -> 0.1,
          k -> k * 1e-4,
          k -> (k % 2 == 0 ? 1 : -1) * (0.3 + k * 1e-5),
          k -> (k % 128 - 64) * 0.01,
          k -> (k % 7 - 3) * 0.1,
          k -> Math.sin(k * 0.01),
          k -> 1.0 / (k + 1));

  @ParameterizedTest
  @EnumSource(FloatType.class)
  void soundKernelsAreNotDoubtedOnRegularPatterns(FloatType type) {
    int k = 2048;
    Tensor values = Tensor.zeros(type.dtype(), Shape.of(PATTERNS.size(), k));
    for (int i = 0; i < values.count(); i++) {
      values.setDouble(i, PATTERNS.get(i / k).applyAsDouble(i % k));
    }
    for (Weights weights :
        List.of(
            new DenseWeights(values, Layout.NK), Quantizers.mlx(values, MlxFormat.affine(4, 64)))) {
      Product product = Product.of(weights, type);
      Input input = Input.of(weights, values);
      for (Style style : styles(type)) {
        Expected expected = Oracle.of(product, style.contract).expect(input);
        assertThat(expected.doubt(style.kernel.multiply(product, input), _ -> true))
            .as(style.name + " " + weights.format())
            .isEmpty();
      }
    }
  }

  @Test
  void soundKernelsAreNotDoubtedOnTheFuzzersValues() {
    List<Format> all = Format.all();
    List<String> families = all.stream().map(Format::id).distinct().toList();
    var alarms = new ArrayList<String>();
    int judged = 0;
    for (int number = 0; number < CASES; number++) {
      Dice dice = Dice.of(1, number);
      String family = dice.percent(25) ? "dense" : dice.pick(families);
      Format format = dice.pick(all.stream().filter(each -> each.id().equals(family)).toList());
      FloatType type = dice.pick(List.of(FloatType.values()));
      Style style = dice.pick(styles(type));
      int k = Math.ceilDiv(dice.logUniform(65_536), format.kStep()) * format.kStep();
      int outputs = Math.clamp(32_768 / k, 1, 512);
      int n = Math.ceilDiv(dice.logUniform(outputs), format.nStep()) * format.nStep();
      Sizes sizes = Sizes.of(dice.logUniform(Math.max(1, outputs / n)), k, n);
      if (sizes.terms() > 1 << 17) {
        continue;
      }
      Values drawn = Values.draw(dice, true);
      Values values = dice.percent(50) ? drawn : drawn.with(dice.pick(INEXACT));
      var computes =
          new Computes(format, type, dice.percent(25), Computes.Batch.NONE, style.contract);
      Operands operands;
      try {
        operands = Operands.generate(computes, sizes, values, 1);
      } catch (CannotCheckException _) {
        continue;
      }
      Product product = operands.product();
      Input input = operands.calls().getFirst();
      judged++;
      String label = number + " " + style.name + " " + computes + " " + sizes + " " + values;
      operands
          .expected()
          .getFirst()
          .doubt(style.kernel.multiply(product, input), _ -> true)
          .ifPresent(doubt -> alarms.add(label + ": " + doubt.figures() + "\n"));
    }
    System.out.println(alarms.size() + " false alarms in " + judged + " cases");
    assertThat(judged).isGreaterThan(CASES * 3 / 4);
    assertThat(alarms).isEmpty();
  }
}
