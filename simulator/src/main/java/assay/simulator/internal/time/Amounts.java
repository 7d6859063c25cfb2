package assay.simulator.internal.time;

import java.util.Arrays;
import java.util.function.ToDoubleFunction;

/** How often each {@link Parameter} is paid. */
@SuppressWarnings("EnumOrdinal") // An EnumMap would box a number for each instruction.
public final class Amounts {
  private static final Parameter[] ALL = Parameter.values();

  private final double[] counts = new double[ALL.length];

  public double get(Parameter parameter) {
    return counts[parameter.ordinal()];
  }

  void add(Parameter parameter, double count) {
    counts[parameter.ordinal()] += count;
  }

  void scale(double factor) {
    Arrays.setAll(counts, i -> counts[i] * factor);
  }

  double total(ToDoubleFunction<Parameter> price) {
    double sum = 0;
    for (Parameter parameter : ALL) {
      sum += get(parameter) == 0 ? 0 : get(parameter) * price.applyAsDouble(parameter);
    }
    return sum;
  }
}
