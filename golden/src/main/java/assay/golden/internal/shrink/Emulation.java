package assay.golden.internal.shrink;

import assay.golden.Expected;
import assay.golden.internal.oracle.Outputs;
import assay.golden.internal.oracle.WeightRounding;
import assay.golden.internal.trial.Trial;
import assay.reference.ActivationPrecision;
import assay.reference.Contract;
import assay.reference.FloatType;
import assay.reference.Input;
import assay.reference.Product;
import assay.reference.Shape;
import assay.reference.Tensor;
import assay.reference.Types;
import assay.reference.format.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;

/**
 * A product with one known loss of precision, whose outputs can be compared with a kernel's.
 *
 * @param cause what emulations share that differ only in details, which few outputs may not show
 * @param finish makes the output from the sum and the bias, and never falls as the sum rises
 */
record Emulation(
    String cause,
    String hint,
    DoubleUnaryOperator activation,
    Weight weight,
    DoubleUnaryOperator term,
    DoubleBinaryOperator finish) {
  private static final DoubleUnaryOperator SAME = DoubleUnaryOperator.identity();
  private static final Weight EXACT = Emulation::weight;
  private static final int TF32_DROPPED = (1 << 13) - 1;

  interface Weight {
    double of(Column column, int k);
  }

  private record Narrowing(String type, String verb, DoubleUnaryOperator apply) {
    /** No contract lets a kernel cut to a 16-bit type, or narrow an x that arrives quantized. */
    String advice(boolean ofWeights, Types types, Contract contract) {
      boolean tf32 = type.equals("tf32");
      if (!tf32 && verb.equals("cut")) {
        return "";
      }
      boolean exact = contract.weights() == Contract.WeightPrecision.EXACT;
      if (types.quantized() != null) {
        return ofWeights && exact && type.equals(name(types.working()))
            ? ", which \"weights\": \"rounded\" would allow"
            : "";
      }
      return ", which \"activations\": \"%s\"%s would allow"
          .formatted(
              tf32 ? type : FloatType.parse(type),
              ofWeights && exact && !tf32 ? ", \"weights\": \"rounded\"" : "");
    }
  }

  /** Within one cause, the plainer come first. */
  static List<Emulation> all(Types types, Contract contract) {
    FloatType type = types.y();
    FloatType working = types.working();
    DoubleBinaryOperator once = (sum, bias) -> type.round(sum + bias);
    var all = new ArrayList<Emulation>();
    boolean exactX = contract.activations().equals(ActivationPrecision.EXACT);
    for (Narrowing narrow : exactX ? narrowings(types.x()) : List.<Narrowing>of()) {
      String how = narrow.verb + " to " + narrow.type;
      Weight narrowed = (column, k) -> narrow.apply.applyAsDouble(EXACT.of(column, k));
      Weight scaled = (column, k) -> weight(column, k, narrow.apply);
      String cause = "operands in " + narrow.type;
      String ofX = how + narrow.advice(false, types, contract);
      String ofWeights = how + narrow.advice(true, types, contract);
      all.add(new Emulation(cause, "x looks " + ofX, narrow.apply, EXACT, SAME, once));
      all.add(new Emulation(cause, "scales look " + ofWeights, SAME, scaled, SAME, once));
      all.add(new Emulation(cause, "weights look " + ofWeights, SAME, narrowed, SAME, once));
      String ofBoth = types.quantized() == null ? ofWeights : how;
      all.add(
          new Emulation(cause, "x and weights look " + ofBoth, narrow.apply, narrowed, SAME, once));
    }
    for (FloatType narrow : List.of(FloatType.F16, FloatType.BF16)) {
      String hint = "products look rounded to " + name(narrow) + " before they are summed";
      boolean allowable = narrow == contract.activations().roundedType().orElse(working);
      if (!allowable || contract.products() == Contract.Products.EXACT) {
        hint += allowable ? ", which \"products\": \"rounded\" would allow" : "";
        all.add(new Emulation(hint, hint, SAME, EXACT, narrow::round, once));
      }
      if (narrow != type) {
        all.add(ofOutputs(narrow, type));
      }
    }
    if (type != FloatType.F32) {
      all.add(
          finishing(
              "outputs look truncated toward zero, not rounded to nearest",
              (sum, bias) -> cut(sum + bias, type)));
      all.add(
          finishing(
              "the sum looks rounded to " + name(type) + " before the bias is added",
              (sum, bias) -> type.round(type.round(sum) + bias)));
    }
    if (working != FloatType.F32 && contract.weights() == Contract.WeightPrecision.EXACT) {
      String hint =
          "weights look rounded to " + working + ", which \"weights\": \"rounded\" would allow";
      for (WeightRounding rounding : WeightRounding.values()) {
        Weight rounded = (column, k) -> rounding.weight(column, k, working);
        all.add(new Emulation(hint, hint, SAME, rounded, SAME, once));
      }
    }
    return all;
  }

  /** Outputs of this {@code type} that pass through a narrow one. */
  static Emulation ofOutputs(FloatType narrow, FloatType type) {
    return finishing(
        "outputs look rounded to " + name(narrow),
        (sum, bias) -> type.round(narrow.round(sum + bias)));
  }

  static String name(FloatType type) {
    return type == FloatType.F16 ? "fp16" : type.toString();
  }

  private static Emulation finishing(String hint, DoubleBinaryOperator finish) {
    return new Emulation(hint, hint, SAME, EXACT, SAME, finish);
  }

  private static List<Narrowing> narrowings(FloatType type) {
    var narrowings = new ArrayList<Narrowing>();
    if (type == FloatType.F32) {
      narrowings.add(new Narrowing("tf32", "cut", value -> tf32(value, 0)));
      narrowings.add(new Narrowing("tf32", "rounded", value -> tf32(value, TF32_DROPPED / 2 + 1)));
      narrowings.add(new Narrowing("tf32", "rounded", Emulation::tf32ToEven));
    }
    for (FloatType narrow : List.of(FloatType.F16, FloatType.BF16)) {
      if (narrow != type) {
        narrowings.add(new Narrowing(name(narrow), "rounded", narrow::round));
        narrowings.add(new Narrowing(name(narrow), "cut", value -> cut(value, narrow)));
      }
    }
    return narrowings;
  }

  private static double tf32(double value, int increment) {
    return Float.intBitsToFloat((Float.floatToIntBits((float) value) + increment) & ~TF32_DROPPED);
  }

  private static double tf32ToEven(double value) {
    boolean odd = (Float.floatToIntBits((float) value) & (TF32_DROPPED + 1)) != 0;
    return tf32(value, TF32_DROPPED / 2 + (odd ? 1 : 0));
  }

  private static double cut(double value, FloatType type) {
    return Math.clamp(value - value % type.ulp(value), -type.maxFinite(), type.maxFinite());
  }

  static double weight(Column column, int k) {
    return weight(column, k, SAME);
  }

  private static double weight(Column column, int k, DoubleUnaryOperator scale) {
    int g = k / column.run;
    return ((double) column.elements[k] - column.zeros[g]) * scale.applyAsDouble(column.scales[g])
        + column.offsets[g];
  }

  /** One output's operands, and what it must be. */
  record Output(Trial trial, int call, int index, Tensor x, Column column) {
    static Output of(Trial trial, int call, int index) {
      Product product = trial.product();
      Input input = trial.calls().get(call);
      int row = index / product.n();
      int pair = row / input.rows();
      Tensor rows = input.x().reshape(Shape.of(input.x().count() / product.k(), product.k()));
      Tensor x = rows.slice((long) input.lhs(pair) * input.rows() + row % input.rows(), 1);
      Column column = Column.of(product.weights());
      column.read(Math.max(input.index(pair), 0), index % product.n());
      return new Output(trial, call, index, x, column);
    }

    Expected expected() {
      return trial.operands().expected().get(call);
    }

    double bias() {
      return Outputs.bias(trial.product(), trial.calls().get(call), index);
    }
  }

  /** Whether a kernel with this loss, and the roundings that its contract allows, can give y. */
  boolean reproduces(Output output, double y) {
    double sum = sum(output);
    Expected expected = output.expected();
    double value = expected.value(output.index);
    double rounding = output.trial.product().types().y().ulp(value) / 2;
    double slack = Math.max(expected.bound(output.index) - rounding, 0) + 0x1p-23 * Math.abs(sum);
    double least = finish.applyAsDouble(sum - slack, output.bias());
    double most = finish.applyAsDouble(sum + slack, output.bias());
    return Double.isFinite(value)
        && (Double.isFinite(y)
            ? least <= y && y <= most
            : !Double.isFinite(least) || !Double.isFinite(most));
  }

  boolean wouldFail(Output output) {
    return output.expected().share(output.index, finish.applyAsDouble(sum(output), output.bias()))
        > 1;
  }

  private double sum(Output output) {
    double sum = 0;
    for (int k = 0; k < output.column.k; k++) {
      sum +=
          term.applyAsDouble(
              activation.applyAsDouble(output.x.getFloat(k)) * weight.of(output.column, k));
    }
    return output.trial.product().alpha() * sum;
  }
}
